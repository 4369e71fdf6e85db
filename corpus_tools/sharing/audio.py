"""A release's sound: the part of each recording that a session uses, with the names silenced."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from corpus_tools.errors import CorpusToolsError
from corpus_tools.media.audio import read_blocks, to_mono
from corpus_tools.sharing.tables import SessionScrubber

RATE = 32_000
MARGIN = 0.2
"""Seconds silenced on each side, since word times are a little out."""

Span = tuple[float, float]


def spans_to_silence(session: SessionScrubber, words: pd.DataFrame) -> list[Span] | None:
    """On the session clock; None if a name has no time. Speech with no text may hold a name, so it goes too."""
    utterances, spans = session.utterances, []
    doubtful = utterances[utterances["utterance_id"].isin(session.named) | (utterances["text"].str.strip() == "")]
    for row in doubtful.itertuples():
        own = words[words["utterance_id"] == row.utterance_id].sort_values("position")
        names = session.name_spans(own)
        if names and len(names) == len(session.scrub.found(row.text)) and (own["timing"] == "measured").all():
            spans += [(own["start"].iloc[first], own["end"].iloc[last]) for first, last, _ in names]
        elif row.end > row.start:
            spans.append((row.start, row.end))
        else:
            return None
    return spans


def write_silenced(source: Path, row: dict[str, Any], spans: list[Span], delay: float, target: Path) -> dict[str, Any]:
    """Write a ``media`` row's sound as FLAC, and give the new row. A partner's echo may come ``delay`` late."""
    import av

    if not source.is_file():
        raise CorpusToolsError("The recording is not there.", "Put it back, or release without audio.", source)
    pace, first = 1 + row["drift"], row["use_from"]
    offset = row["offset"] + first * pace
    edges = np.array(spans).reshape(-1, 2) + np.array([-1, 1]) * (MARGIN + delay)
    samples = np.round((edges - offset) / pace * RATE).astype(int)
    target.parent.mkdir(parents=True, exist_ok=True)
    done = 0
    with av.open(str(target), "w", format="flac") as container:
        stream = container.add_stream("flac", rate=RATE, layout="mono")
        for block in read_blocks(source, row["stream"], first, row["use_to"], RATE):
            sound = to_mono(block, row["channel"], source)
            for start, end in np.clip(samples - done, 0, len(sound)):
                sound[start:end] = 0
            whole = (np.clip(sound, -1, 1) * 32767).astype(np.int16)[None]
            frame = av.AudioFrame.from_ndarray(whole, format="s16", layout="mono")
            frame.sample_rate, frame.pts = RATE, done
            container.mux(stream.encode(frame))
            done += len(sound)
        container.mux(stream.encode(None))
    length = done / RATE
    return row | {"stream": 0, "channel": None, "offset": offset, "use_from": 0.0, "use_to": length, "duration": length}
