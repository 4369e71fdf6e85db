"""A module for each command. Each imports its work inside the command, so that ``--help`` is quick."""
