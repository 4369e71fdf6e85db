"""A module or package for each analysis, which it names ``ANALYSIS``.

All are imported on every run, so each imports spaCy, Altair and the like inside its functions.
"""
