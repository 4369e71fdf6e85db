"""Decoding recordings with PyAV."""
