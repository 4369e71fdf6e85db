"""The settings of this package. Importing them loads no heavy library."""

from corpus_tools.config import Config


class TagSettings(Config):
    """The ``[tag]`` table of a pipeline file."""


class LlmSettings(Config):
    """The ``[llm]`` table of a pipeline file."""
