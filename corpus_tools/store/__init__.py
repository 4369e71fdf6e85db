"""The corpus folder: table definitions, commits, publishing and reading."""
