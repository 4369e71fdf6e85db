"""The settings of this package. Importing them loads no heavy library."""

from corpus_tools.config import Config


class AlignSettings(Config):
    """The ``[align]`` table of a pipeline file."""
