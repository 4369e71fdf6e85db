"""A module for each kind of page, with a function ``show``."""
