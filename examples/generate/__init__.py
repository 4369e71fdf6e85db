"""Builds the synthetic example study. See `examples/README.md`."""
