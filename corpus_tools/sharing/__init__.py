"""A copy of a corpus that can be shared."""
