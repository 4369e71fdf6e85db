"""Commands as functions: they read the store, call the working packages, and commit the results."""
