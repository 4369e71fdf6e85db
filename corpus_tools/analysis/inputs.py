"""What every analysis reads: the players' talk outside excluded stretches, and the labels to count."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from corpus_tools.analysis.wording import count, listed
from corpus_tools.store.corpus import Corpus
from corpus_tools.text import words
from corpus_tools.validation.answers import PEOPLE


@dataclass(frozen=True)
class Inputs:
    """``corpus`` is there for the tables that are not loaded here.

    ``sessions`` is sorted by dyad and order, and gains ``ordered``: whether the order of the dyad's sessions is known.
    ``talk`` holds everyone's utterances outside ``excluded`` segments, in that order. It gains ``dyad_id``, ``role``,
    ``player``, ``words`` (how many) and ``stretch``, a number that changes with the session and at each exclusion.
    ``utterances`` is the players' transcribed part of it. ``notes`` say how much was left out.
    """

    corpus: Corpus
    sessions: pd.DataFrame
    participants: pd.DataFrame
    segments: pd.DataFrame
    talk: pd.DataFrame
    utterances: pd.DataFrame
    notes: list[str]

    def labels(self, scheme: str, layer: str) -> pd.DataFrame:
        """``utterance_id``, ``label`` and ``annotator`` of the preferred, usable labels on ``utterances``."""
        query = """select utterance_id, label, annotator from labels
                   where scheme = ? and layer = ? and preferred and status = 'ok'"""
        found = self.corpus.sql(query, [scheme, layer])
        return found[found["utterance_id"].isin(self.utterances["utterance_id"])]


def load_inputs(corpus: Corpus) -> Inputs:
    sessions = corpus.table("sessions").sort_values(["dyad_id", "order", "session_id"], ignore_index=True)
    orders = sessions.groupby("dyad_id")["order"]
    sessions["ordered"] = (orders.transform("size") == 1) | (orders.transform("size") == orders.transform("nunique"))
    participants, segments = corpus.table("participants"), corpus.table("segments")
    spoken = corpus.table("utterances")[["session_id", "utterance_id", "position", "speaker", "start", "end", "text"]]
    talk = (
        sessions[["session_id", "dyad_id"]]
        .reset_index(names="place")
        .merge(spoken, on="session_id")
        .merge(participants[["session_id", "speaker", "role", "player"]], on=["session_id", "speaker"])
        .sort_values(["place", "position"], ignore_index=True)
    )
    talk["words"] = np.array([len(words(text)) for text in talk["text"]], dtype=int)
    exclusions = segments[segments["kind"] == "excluded"]
    excluded = overlaps(talk, exclusions)
    talk["stretch"] = (excluded | (talk["place"].diff() != 0)).cumsum()
    notes = _left_out(talk, excluded, exclusions)
    talk = talk[~excluded].drop(columns="place").reset_index(drop=True)
    utterances = talk[talk["player"] & (talk["text"] != "")]
    return Inputs(corpus, sessions, participants, segments, talk, utterances, notes)


def overlaps(rows: pd.DataFrame, segments: pd.DataFrame) -> pd.Series:
    """Whether each row shares time with a segment of its session. Touching at an end counts only for an instant."""
    found = np.zeros(len(rows), dtype=bool)
    places = rows.groupby("session_id").indices
    starts, ends = rows["start"].to_numpy(float), rows["end"].fillna(rows["start"]).to_numpy(float)
    for session_id, opens, closes in zip(segments["session_id"], segments["start"], segments["end"], strict=True):
        if session_id in places:
            start, end = starts[places[session_id]], ends[places[session_id]]
            found[places[session_id]] |= ((start < closes) & (end > opens)) | ((start >= opens) & (end <= closes))
    return pd.Series(found, index=rows.index)


def by_people(annotators: pd.Series) -> pd.Series:
    """Whether a person is known to have given each label. Imported labels may be a machine's."""
    return annotators.map(lambda annotator: annotator.partition(":")[0] in PEOPLE).astype(bool)


def whose_labels(labels: pd.DataFrame, utterances: int, validated: bool = False) -> list[str]:
    """Sentences on who gave ``labels``, and on how many of the ``utterances`` have none.

    ``validated`` says that the analysis also gives a rate from ``corrected.corrected_rate``.
    """
    given = labels.drop_duplicates("utterance_id")["annotator"]
    shares = [f"{annotator} ({count(number, 'utterance')})" for annotator, number in given.value_counts().items()]
    notes = [f"The labels are by {listed(shares)}."]
    if validated:
        notes.append(
            "Only a rate that is called corrected allows for errors of labelling. The others count the labels."
        )
    elif not by_people(given).all():
        notes.append(
            "Rates from a tagger's or from imported labels are unvalidated: they were not checked here against "
            "people's labels of this corpus, and the intervals do not include errors of labelling."
        )
    if len(given) < utterances:
        notes.append(f"Left out of the rates: {count(utterances - len(given), 'utterance')} with no usable label.")
    return notes


def _left_out(talk: pd.DataFrame, excluded: pd.Series, exclusions: pd.DataFrame) -> list[str]:
    notes = []
    if len(exclusions):
        stretches = count(len(exclusions), "excluded stretch", "excluded stretches")
        notes.append(f"Left out: {count(excluded.sum(), 'utterance')} in {stretches}.")
    if untimed := (talk["start"].isna() & talk["session_id"].isin(exclusions["session_id"])).sum():
        notes.append(f"Kept, as excluded stretches cannot be applied to them: {count(untimed, 'untimed utterance')}.")
    kept = talk[~excluded]
    if len(others := kept[~kept["player"]]):
        names = listed(sorted(set(others["speaker"])))
        notes.append(f"Left out: {count(len(others), 'utterance')} by speakers who are not players ({names}).")
    if empty := (kept["player"] & (kept["text"] == "")).sum():
        notes.append(f"Left out: {count(empty, 'utterance')} with no transcript.")
    return notes
