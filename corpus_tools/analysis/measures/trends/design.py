"""What the trends are called, and what the study's design lets them show."""

from itertools import combinations

import pandas as pd

LENGTH, HEDGING = "Words per utterance", "Hedging, % of utterances"
OVER_SESSIONS, OVER_TIME = "change per session", "change per doubling of a subtask's time"


def confounding(rows: pd.DataFrame) -> str | None:
    """A sentence if the order of sessions is bound up with their tasks. ``rows`` has each session's place and task."""
    sessions = rows.dropna(subset="nth_session").drop_duplicates("session_id").sort_values("nth_session")
    sessions = sessions[sessions.duplicated("dyad_id", keep=False)]
    if sessions["task"].isna().any():
        return "Not every session names its task, so a change with order may be a change of level."
    if sessions["task"].nunique() < 2:
        return None
    before = {pair for tasks in sessions.groupby("dyad_id")["task"].agg(list) for pair in combinations(tasks, 2)}
    if not any(first != second and (second, first) in before for first, second in before):
        return "No two tasks were played in both orders, so order and level cannot be told apart."
    places = sessions["nth_session"].astype(float)
    residuals = places - places.groupby(sessions["task"]).transform("mean")
    if (residuals**2).sum() / (len(places) - sessions["task"].nunique()) < places.var() / 2:
        return "The tasks mostly came in one order, so order and level can hardly be told apart."
    return None
