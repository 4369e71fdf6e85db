"""The settings of this package. Importing them loads no heavy library."""

from corpus_tools.config import Config


class SpeechSettings(Config):
    """The ``[speech]`` table of a pipeline file."""
