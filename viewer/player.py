"""The component that plays a session, and the data that it is sent. Its code is in ``frontend/``."""

import json
from collections import defaultdict
from typing import Any

import pandas as pd
import streamlit as st

from corpus_tools.analysis.colours import speaker_colours
from corpus_tools.store.corpus import Corpus
from corpus_tools.store.ids import digest
from corpus_tools.world.methods import sight_wording

from . import FRONTEND
from .freshness import version_of
from .recordings import addresses

_TABLES = ("sessions", "participants", "media", "utterances", "words", "labels", "context", "judgements", "segments")
_OF_A_WORD = ("word", "start", "end", "timing")
_SHOWN = {"session_id", "utterance_id", "position", "speaker", "start", "end", "text"}


def show_player(data: dict[str, Any], time: float | None, utterance_id: str | None) -> None:
    """``time`` and ``utterance_id`` say where a newly opened session begins. The player keeps its place after that."""
    mount = st.components.v2.component(
        "player",
        html='<div class="player"></div>\n',
        css=(FRONTEND / "player.css").read_text(encoding="utf-8"),
        js=(FRONTEND / "component.js").read_text(encoding="utf-8"),
    )
    mount(key="player", data={**data, "addressed": {"time": time, "utterance_id": utterance_id}})


def session_data(corpus: Corpus, session_id: str) -> dict[str, Any]:
    """One session as JSON. ``end`` is null where it has no times; ``revision`` changes when anything else does."""
    revision = digest(
        [session_id, version_of(corpus, _TABLES)]
    )  # Taken first: an edit made meanwhile changes it again.
    utterances = corpus.table("utterances", session_id).sort_values("position")
    labels = corpus.table("labels", session_id)
    layers = list(labels[["scheme", "layer"]].drop_duplicates().itertuples(index=False))
    labels["layer"] = labels.groupby(["scheme", "layer"], sort=False).ngroup()
    labels_of = _by_utterance(labels.drop(columns=["session_id", "scheme"]))
    words = corpus.table("words", session_id).sort_values("position")
    words_of = defaultdict(list)
    for key, *word in zip(*(words[name].tolist() for name in ("utterance_id", *_OF_A_WORD)), strict=True):
        words_of[key].append(word)
    context = corpus.table("context", session_id)
    context_of = _by_utterance(context.drop(columns="session_id"))
    marked = corpus.table("judgements", session_id).query("topic == 'utterance.referent'")
    referents = {row["subject"]: {"value": row["value"], "who": row["who"]} for row in _records(marked)}

    participants = corpus.table("participants")
    colours = speaker_colours(participants)
    present = participants[participants["session_id"] == session_id]
    present = present.sort_values(["player", "speaker"], ascending=[False, True])
    ends = pd.concat([corpus.table("sessions", session_id)["duration"], utterances["end"]]).dropna()
    return {
        "revision": revision,
        "session_id": session_id,
        "start": float(min([0.0, *utterances["start"].dropna()])),
        "end": float(ends.max()) if len(ends) else None,
        "speakers": [[name, colours[name]] for name in present["speaker"]],
        "media": [row | addresses(session_id, row["media_id"]) for row in _records(corpus.table("media", session_id))],
        "layers": [{"scheme": scheme, "name": layer.replace("_", " ")} for scheme, layer in layers],
        "sight_wordings": {method: sight_wording(method) for method in context["sees_method"].dropna().unique()},
        "utterances": [
            {
                "id": row["utterance_id"],
                **{name: row[name] for name in ("speaker", "start", "end", "text")},
                "words": words_of[row["utterance_id"]],
                "extra": {name: value for name, value in row.items() if name not in _SHOWN and value is not None},
                "labels": labels_of[row["utterance_id"]],
                "context": next(iter(context_of[row["utterance_id"]]), None),
                "referent": referents.get(row["utterance_id"]),
            }
            for row in _records(utterances)
        ],
    }


def _records(rows: pd.DataFrame) -> list[dict[str, Any]]:
    """Rows as plain values. Null stays null, and an empty list stays empty."""
    return json.loads(rows.to_json(orient="records", double_precision=12))


def _by_utterance(rows: pd.DataFrame) -> defaultdict[str, list[dict[str, Any]]]:
    grouped = defaultdict(list)
    for row in _records(rows):
        grouped[row.pop("utterance_id")].append(row)
    return grouped
