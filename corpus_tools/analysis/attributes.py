"""The users' own attributes of sessions and participants, and the groups that they make."""

import difflib

import pandas as pd

from corpus_tools.analysis.inputs import Inputs
from corpus_tools.analysis.wording import count
from corpus_tools.errors import CorpusToolsError

_KEYS = ["dyad_id", "session_id", "speaker"]
_MOST_GROUPS = 12


def attribute(inputs: Inputs, name: str) -> pd.DataFrame:
    """``dyad_id``, ``session_id``, ``speaker`` and ``value`` for each player: a number, if all read as one."""
    sessions = inputs.sessions.drop(columns=["ordered", "nth_session"])
    players = inputs.participants.loc[inputs.participants["player"], _KEYS[1:]].merge(sessions[_KEYS[:2]])
    for table, keys in [(sessions, _KEYS[1:2]), (inputs.participants, _KEYS[1:])]:
        if name in table:
            text = table[name].convert_dtypes().astype("string").str.strip().replace("", pd.NA)
            numbers = pd.to_numeric(text, errors="coerce")
            numeric = name not in _KEYS and numbers.count() == text.count() and text.nunique() == numbers.nunique()
            return players.merge(table[keys].assign(value=numbers if numeric else text), on=keys)
    known = list(dict.fromkeys([*sessions, *inputs.participants]))
    guess = "".join(f"Did you mean '{close}'? " for close in difflib.get_close_matches(name, known, n=1))
    raise CorpusToolsError(
        f"Sessions and participants have no attribute '{name}'.", f"{guess}They have: {', '.join(known)}."
    )


def groups(inputs: Inputs, name: str, rows: pd.DataFrame) -> pd.Series:
    """The group of each row, as an ordered category, by those of ``dyad_id``, ``session_id`` and ``speaker`` it has.

    It is unknown where the players behind a row differ. A number with many values is split at its median.
    """
    players = attribute(inputs, name)
    values = players["value"]
    if pd.api.types.is_numeric_dtype(values) and values.nunique() > _MOST_GROUPS:
        cut = min(values.median(), values[values < values.max()].max())
        values = pd.cut(values.astype(float), [-float("inf"), cut, float("inf")])
        values = values.cat.rename_categories([f"up to {cut:g}", f"over {cut:g}"])
    else:
        values = values.convert_dtypes().astype("category").cat.rename_categories(str)
    if not 2 <= values.nunique() <= _MOST_GROUPS:
        remedy = f"Choose an attribute with 2 to {_MOST_GROUPS}."
        raise CorpusToolsError(f"'{name}' has {count(values.nunique(), 'value')} among the players.", remedy)
    keys = [key for key in _KEYS if key in rows]
    agreed = players[keys].assign(group=values).drop_duplicates().drop_duplicates(keys, keep=False)
    found = rows[keys].astype(object).merge(agreed.astype(dict.fromkeys(keys, object)), on=keys, how="left")
    return found["group"].set_axis(rows.index)
