"""Conventions: the expressions that a dyad makes its own, and how descriptions shorten over repeated trials."""

from itertools import groupby

import pandas as pd

from corpus_tools.analysis.inputs import Inputs
from corpus_tools.analysis.measures.conventions.discovery import discover, is_one_sided
from corpus_tools.analysis.measures.conventions.display import present
from corpus_tools.analysis.measures.conventions.expressions import lexicon
from corpus_tools.analysis.measures.conventions.surrogates import FEWEST_WORDS, against_surrogates
from corpus_tools.analysis.measures.conventions.trials import repetitions
from corpus_tools.analysis.measures.conventions.uptake import Line, read_lines
from corpus_tools.analysis.result import Analysis, NotApplicable, Result
from corpus_tools.analysis.settings import AnalyzeSettings
from corpus_tools.analysis.wording import count, listed
from corpus_tools.text import words

_DEFINITION = (
    "A candidate convention is an expression of one to four words that each partner brings up afresh, and not only "
    "as an echo. Function words, fillers and everyday verbs do not count. Candidates rank higher the more a dyad uses "
    "them beyond what the other dyads lead one to expect. Since players of one game share words anyway, real pairs "
    "are compared with surrogate pairs, in which one partner is replaced by a speaker from another dyad."
)


def compute(inputs: Inputs, settings: AnalyzeSettings) -> Result:
    if not inputs.utterances["words"].any():
        raise NotApplicable("The players have no transcribed words. Transcribe the sessions, or import transcripts.")
    lines = read_lines(inputs.utterances, inputs.sessions)
    unordered = set(inputs.sessions.loc[~inputs.sessions["ordered"], "dyad_id"])
    conventions, uses = discover(lines, unordered, _game_words(inputs), settings)
    surrogates = against_surrogates(lines, inputs.participants, settings)
    trials = repetitions(inputs)
    tables = {"conventions": conventions, "convention_uses": uses, **trials.tables}
    if len(surrogates):
        tables["convention_surrogates"] = surrogates
    notes = [
        "These are unvalidated candidates, found from words alone: only reading their utterances shows whether "
        "both partners mean the same thing by one.",
        f"A use is an echo if it follows another within {count(settings.echo_utterances, 'utterance')} "
        f"or {settings.echo_seconds:g} seconds.",
        *_about_the_talk(lines),
        *trials.notes,
    ]
    gaps = [*_without_surrogates(lines, surrogates), *trials.gaps]
    if unordered:
        gaps.append(
            f"Who introduced an expression, in {count(len(unordered), 'dyad')} whose sessions have no order: it is "
            "given only where the same speaker is first in each session. Give each session an order."
        )
    return Result(tables, notes, gaps)


def _game_words(inputs: Inputs) -> set[str]:
    """The words in the logs' names for things and actions."""
    query = """select object from events union select action from events union select target from visibility
               union select name from objects union select kind from objects"""
    names = inputs.corpus.sql(query)["object"].dropna()
    return {part for name in names if len(words(name)) <= 6 for word in words(name) for part in word.split("-")}


def _about_the_talk(lines: list[Line]) -> list[str]:
    notes = []
    if one_sided := sum(is_one_sided(own) for _, own in groupby(lines, lambda line: line.dyad_id)):
        notes.append(
            f"In {count(one_sided, 'dyad')} one speaker does nearly all the talking. There, what "
            "that speaker keeps returning to is listed too, and marked as not shared."
        )
    if foreign := sorted(code for code in {line.language for line in lines} if not lexicon(code).determiners):
        notes.append(
            f"The word lists are English. In {listed(foreign)}, only spaCy's stop words are set aside, where it has "
            "them, and inflected forms count apart, so expect fillers and verbs among the candidates. "
            "Text that is written without spaces is not cut into words, so its counts cannot be trusted."
        )
    return notes


def _without_surrogates(lines: list[Line], surrogates: pd.DataFrame) -> list[str]:
    dyads = {line.dyad_id for line in lines}
    if len(dyads) == 1:
        return ["The comparison with surrogate pairs: with one dyad, its own words cannot be told from the game's."]
    if missing := dyads - set(surrogates["dyad_id"]):
        return [
            f"The comparison with surrogate pairs, for {count(len(missing), 'dyad')} ({listed(sorted(missing), 3)}): "
            f"it needs two speakers, and another dyad with {FEWEST_WORDS} words or more in the same task and role."
        ]
    return []


ANALYSIS = Analysis("conventions", "Conventions", _DEFINITION, compute, present, place=10)
