"""The forms in which a dyad said one expression, longer and shorter ones included."""

from collections.abc import Collection, Sequence

import pandas as pd

from corpus_tools.analysis.inputs import Inputs
from corpus_tools.analysis.measures.conventions.expressions import lexicon, read


def forms_said(inputs: Inputs, dyad_id: str, names: Sequence[str], uses: Collection[str]) -> pd.DataFrame:
    """``utterance_id``, ``speaker``, ``text``, ``form`` and ``progress`` through the dyad's talk, in order.

    A form is a phrase with the head of one of ``names`` that holds that name or lies within it: "the sleepy grey
    walrus" and "walrus" for "sleepy walrus". One of ``uses`` with no such phrase has the first name as its form.
    """
    talk = inputs.utterances[inputs.utterances["dyad_id"] == dyad_id]
    language = inputs.sessions.loc[inputs.sessions["dyad_id"] == dyad_id, "language"].iloc[0] if len(talk) else "en"
    readings = read(pd.Series([*names, *talk["text"]]), language)  # Together, so that plurals are read alike.
    keys = [
        max(reading.mentions, key=lambda mention: mention.length).expression.split()
        for reading in readings[: len(names)]
        if reading.mentions
    ]
    heads = [(lexicon(language).head(key), set(key)) for key in keys]
    forms = []
    for utterance_id, reading in zip(talk["utterance_id"], readings[len(names) :], strict=True):
        fitting = (
            phrase.form
            for phrase in reading.phrases
            for head, name in heads
            if phrase.head == head and (name.issubset(phrase.words) or name.issuperset(phrase.words))
        )
        forms.append(next(fitting, names[0] if utterance_id in uses else None))
    said = talk[["utterance_id", "speaker", "text"]].assign(form=forms)
    return said.assign(progress=[place / max(len(talk) - 1, 1) for place in range(len(talk))]).dropna(subset="form")
