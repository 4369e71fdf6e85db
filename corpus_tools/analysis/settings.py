"""The settings of this package. Importing them loads no heavy library."""

from corpus_tools.config import Config


class AnalyzeSettings(Config):
    """The ``[analyze]`` table of a pipeline file."""
