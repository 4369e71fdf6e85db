"""Every text file of the example: the settings, the transcripts and the logs."""

import json
from pathlib import Path

from . import logs
from .play import Play, scripts
from .world import SIDE

VOICED = "pair01_level1"
OFFSETS = {"blue.opus": 0.0, "orange.opus": 1.25, "blue.mp4": 0.0, "orange.mp4": 0.0}
LENGTHS = Path(__file__).parent / "voiced_lengths.json"  # Seconds that Piper took over each utterance of VOICED.
FLAGGED = "pair02_level3"

STUDY_SETTINGS = """\
# A synthetic study: invented dialogues in an invented game. These settings apply to every session.
synthetic = true
language = "en"
medium = "remote"
"""
FLAG_MAPPING = """
# This visibility log has a flag for each tick, and column names of its own.
[visibility.columns]
start = "clock"
viewer = "player"
target = "thing"
visible = "on_screen"
"""

# Each dyad's condition, and blue's and orange's experience of games.
DYADS = {
    "pair01": ("shared", "high", "low"),
    "pair02": ("split", "high", "high"),
    "pair03": ("shared", "high", "high"),
    "pair04": ("split", "low", "low"),
    "pair05": ("shared", "low", "high"),
    "pair06": ("split", "low", "high"),
}


def plays() -> dict[str, Play]:
    lengths = json.loads(LENGTHS.read_text(encoding="utf-8"))
    return {key: Play(key, script, lengths if key == VOICED else None) for key, script in scripts().items()}


def text_files() -> dict[str, str]:
    """The content of each file, by its path from `examples/`."""
    files = {"study/study.toml": STUDY_SETTINGS}
    for session_id, play in plays().items():
        condition = DYADS[session_id.split("_")[0]][0]
        folder = f"study/{session_id}"
        transcript = f"transcripts/{session_id}.csv" if session_id == VOICED else f"{folder}/transcript.csv"
        visibility = logs.visibility_flags if session_id == FLAGGED else logs.visibility
        files |= {
            f"{folder}/session.toml": _session_settings(session_id),
            transcript: logs.transcript(play),
            f"{folder}/events.csv": logs.events(play),
            f"{folder}/objects.csv": logs.objects(play),
            f"{folder}/poses.csv": logs.poses(play),
            f"{folder}/segments.csv": logs.segments(play),
            f"{folder}/visibility.csv": visibility(play, condition),
        }
    return files


def _session_settings(session_id: str) -> str:
    dyad, level = session_id.split("_")
    condition, *experience = DYADS[dyad]
    text = f'dyad = "{dyad}"\norder = {level[-1]}\ntask = "{level}"\ncondition = "{condition}"\n'
    if session_id == VOICED:
        text += "sync = false  # These recordings share no sound, so the offsets below place them.\n"
    for player, amount in zip(SIDE, experience, strict=True):
        text += f'\n[speakers.{player}]\ngame_experience = "{amount}"\n'
    if session_id == VOICED:
        text += "\n# Where each file's first instant lies on the session clock, in seconds.\n[offsets]\n"
        text += "".join(f'"{name}" = {offset}\n' for name, offset in OFFSETS.items())
    if session_id == FLAGGED:
        text += FLAG_MAPPING
    return text
