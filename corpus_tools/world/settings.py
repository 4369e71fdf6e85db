"""The settings of this package. Importing them loads no heavy library."""

from typing import Literal

from pydantic import Field

from corpus_tools.config import Config


class AlignSettings(Config):
    """The ``[align]`` table of a pipeline file."""

    before: float = Field(5.0, ge=0, description="Seconds before an utterance in which actions count as before it.")
    after: float = Field(5.0, ge=0, description="Seconds after an utterance in which actions count as after it.")
    visibility: Literal["auto", "log", "poses", "picture"] = Field(
        "auto", description="Where visibility comes from. 'auto' takes the first of the three that a session has."
    )
    fov: float = Field(90.0, gt=0, lt=180, description="The field of view from left to right, in degrees.")
    aspect: float = Field(16 / 9, gt=0, description="The screen's width divided by its height.")
    range: float | None = Field(None, gt=0, description="How far a player sees, in the game's units.")
    max_gap: float | None = Field(None, ge=0, description="The longest step between poses that is no gap, in seconds.")
    gaze_angle: float = Field(15.0, gt=0, le=90, description="Degrees from the centre of view that count as gaze.")
    meshes: dict[str, str] = Field({}, description="For a session or a task, the file that holds its level's mesh.")
    aliases: dict[str, tuple[str, ...]] = Field({}, description="For an object's id, name or kind, words for it.")
