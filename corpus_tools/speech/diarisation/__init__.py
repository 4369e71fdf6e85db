"""Telling apart the voices of a mix, and giving each word to one of them."""
