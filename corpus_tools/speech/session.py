"""One session's recordings to its ``utterances`` and ``words``."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import pandas as pd

from corpus_tools.errors import CorpusToolsError
from corpus_tools.speech import utterances
from corpus_tools.speech.activity import Voice, find_voices
from corpus_tools.speech.device import explaining_gpu_faults
from corpus_tools.speech.engine import Engine
from corpus_tools.speech.timing import Word
from corpus_tools.speech.tracks import Source, Track, open_tracks
from corpus_tools.speech.words import recognise_voices

_DETECTION_SHARE = 0.1


def transcribe_session(
    engine: Engine,
    session_id: str,
    sources: Sequence[Source],
    language: str,
    advance: Callable[[float], None] = lambda share: None,
    scratch: Path | None = None,
) -> tuple[dict[str, pd.DataFrame], list[str]]:
    """The tables, and warnings. ``sources`` are the speakers' tracks, or else the mix."""
    with open_tracks(sources, scratch) as tracks, explaining_gpu_faults():
        if None in tracks:
            _divide_mix(tracks[None], [], sources)
        voices = find_voices(tracks)
        advance(_DETECTION_SHARE)
        heard = recognise_voices(
            engine, voices, language, lambda share: advance(_DETECTION_SHARE + share * (1 - _DETECTION_SHARE))
        )
        spoken = {speaker: words for speaker, words in heard.items() if speaker is not None}
        tables = utterances.tables(session_id, spoken)
        tables["utterances"] = _with_measures(tables["utterances"], tables["words"], voices)
    notes = [note for track in tracks.values() for note in track.notes]
    return tables, notes + [_why_no_text(speaker, voices[speaker]) for speaker, words in heard.items() if not words]


def _divide_mix(mix: Track, words: Sequence[Word], sources: Sequence[Source]) -> dict[str, list[Word]]:
    """The one place where a mix's words are given to speakers."""
    raise CorpusToolsError(
        "All voices are in one channel, and telling them apart is not supported.",
        "Give a track for each speaker, or a transcript. If only one person speaks, name them in session.toml.",
        sources[0].path,
    )


def _with_measures(rows: pd.DataFrame, words: pd.DataFrame, voices: Mapping[str | None, Voice]) -> pd.DataFrame:
    """The one place where columns that are measured from the sound are added to the utterances."""
    return rows


def _why_no_text(speaker: str | None, voice: Voice) -> str:
    whose = "The mix" if speaker is None else f"The track of {speaker}"
    if voice.copy_of is not None:
        return (
            f"{whose} holds the same sound as that of {voice.copy_of}, so all its text went to {voice.copy_of}. "
            "If both speak in it, mark one of the two as the mix in session.toml."
        )
    return f"{whose} is silent or holds no speech of its own, so it has no text. Check that it is the right recording."
