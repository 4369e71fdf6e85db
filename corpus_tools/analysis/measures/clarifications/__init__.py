"""Clarification requests: how often they come, what they are about, and how soon they are settled."""

import math

import pandas as pd

from corpus_tools.analysis.corrected import corrected_rate
from corpus_tools.analysis.inputs import Inputs, by_people, whose_labels
from corpus_tools.analysis.measures.clarifications.display import present
from corpus_tools.analysis.measures.clarifications.sequences import ACTION_CHECK, REQUESTS, Turn, link_requests
from corpus_tools.analysis.result import Analysis, NotApplicable, Result
from corpus_tools.analysis.settings import AnalyzeSettings
from corpus_tools.analysis.wording import count, listed

_DEFINITION = (
    "A clarification request asks about what someone else has said. An open request gives no hint of what was missed, "
    "a specific one asks for one part, and a candidate offers an understanding to confirm. Action checks, which ask "
    "whether something was done right, are counted apart. The trouble source is the utterance asked about. A request "
    "counts as resolved by a reply that the asker does not follow with another request."
)
_LINKS = {"utterance_id": "string", "source_id": "string", "answer_id": "string", "resolved_id": "string"}
_LINKS |= {"resolved_at": "float64", "turns": "Int64"}
_KINDS = [*REQUESTS, ACTION_CHECK]


def compute(inputs: Inputs, settings: AnalyzeSettings) -> Result:
    labels = inputs.labels("clarification", "request")
    labels = labels.assign(kind=labels["label"].astype("string").fillna("none"))
    odd = ~labels["kind"].isin([*_KINDS, "none"]) | labels.duplicated("utterance_id", keep=False)
    notes = []
    if odd.any():
        notes.append(
            f"Not usable: the labels of {count(labels.loc[odd, 'utterance_id'].nunique(), 'utterance')} "
            f"({listed(sorted(set(labels.loc[odd, 'kind'])))}). Each needs one of {', '.join(_KINDS)} or none."
        )
    labels = labels[~odd]
    if labels.empty:
        remedy = notes[0] if notes else "Run 'corpus-tools tag', or see 'corpus-tools status' if you have."
        raise NotApplicable(f"No utterance of a player has a usable label in the clarification scheme. {remedy}")
    talk = inputs.talk.merge(labels[["utterance_id", "kind", "annotator"]], on="utterance_id", how="left")
    talk = talk.assign(kind=talk["kind"].astype(object).where(talk["kind"].notna(), None))
    talk["end"] = talk["end"].fillna(talk["start"])
    requests = _requests(talk, inputs.sessions, settings)
    corrected = corrected_rate(inputs, "clarification", "request", REQUESTS)
    notes = [
        *whose_labels(labels, len(inputs.utterances), corrected is not None),
        *notes,
        "Trouble sources, answers and resolutions are unvalidated estimates from their places in the talk. "
        "An answer given by an action or a gesture is not seen.",
    ]
    gaps = []
    if untimed := requests.loc[requests["kind"] != ACTION_CHECK, "start"].isna().sum():
        gaps.append(f"The time to resolution of {count(untimed, 'request')}: the transcript has no times.")
    tables = {"clarifications": requests, "clarification_rates": _rates(talk)}
    return Result(tables | ({} if corrected is None else {"clarification_corrected": corrected}), notes, gaps)


def _requests(talk: pd.DataFrame, sessions: pd.DataFrame, settings: AnalyzeSettings) -> pd.DataFrame:
    chats = set(sessions.loc[sessions["medium"] == "chat", "session_id"])
    asking = talk["kind"].isin(_KINDS)
    links: list[dict[str, object]] = []
    for _, stretch in talk[talk["stretch"].isin(talk.loc[asking, "stretch"])].groupby("stretch"):
        turns = [Turn(*row) for row in zip(*(stretch[name].tolist() for name in Turn._fields), strict=True)]
        is_chat = stretch["session_id"].iloc[0] in chats or all(turn.start == turn.end for turn in turns)
        links += link_requests(turns, math.inf if is_chat else settings.answer_seconds)
    requests = talk.loc[asking, ["session_id", "dyad_id", "utterance_id", "speaker", "kind", "annotator", "start"]]
    requests = requests.astype({"kind": "string", "annotator": "string", "utterance_id": "string"})
    return requests.merge(pd.DataFrame(links, columns=list(_LINKS)).astype(_LINKS), on="utterance_id")


def _rates(talk: pd.DataFrame) -> pd.DataFrame:
    """What the rates are made of, for each player in each session. Only labelled utterances count."""
    labelled = talk[talk["kind"].notna()]
    counted = labelled.assign(
        utterances=1,
        by_people=by_people(labelled["annotator"]),
        requests=labelled["kind"].isin(REQUESTS),
        **{kind: labelled["kind"] == kind for kind in _KINDS},
    )
    speakers = counted.groupby(["session_id", "dyad_id", "speaker", "role"], sort=False, dropna=False)
    return speakers[["utterances", "words", "by_people", "requests", *_KINDS]].sum().reset_index()


ANALYSIS = Analysis("clarifications", "Clarification requests", _DEFINITION, compute, present, place=20)
