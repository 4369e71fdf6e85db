"""Talking to a model server that the user named."""
