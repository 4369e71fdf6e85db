"""The settings of this package. Importing them loads no heavy library."""

from pydantic import Field

from corpus_tools.config import Config


class AlignSettings(Config):
    """The ``[align]`` table of a pipeline file."""

    before: float = Field(5.0, ge=0, description="Seconds before an utterance in which actions count as before it.")
    after: float = Field(5.0, ge=0, description="Seconds after an utterance in which actions count as after it.")
