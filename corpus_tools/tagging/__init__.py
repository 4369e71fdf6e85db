"""Codebooks, and the taggers that apply them."""
