"""Offsets and clock drift, from the sound that recordings share."""
