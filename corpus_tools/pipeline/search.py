"""``search``: a concordance over the corpus, by words or pattern, speaker, label and context.

Each condition on labels or context is true, false or null. Null is unknown: it makes no hit, and is counted.
"""

import difflib
import glob
import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from corpus_tools.analysis.wording import count, listed
from corpus_tools.errors import CorpusToolsError
from corpus_tools.spreadsheet import spreadsheet_safe
from corpus_tools.store import schema
from corpus_tools.store.corpus import Corpus
from corpus_tools.store.folder import CorpusFolder
from corpus_tools.world.methods import FROM_POSES, sight_wording

REFERENT = "@referent"

# RE2 has no look-around, and its \b knows only ASCII. As in ``text.words``, "that's" and "left-hand" are one word.
_LETTER, _NO_LETTER, _BREAK = r"[\pL\pM\pN]", r"[^\pL\pM\pN]", r"[^\pL\pM\pN'’\-]"
_BEFORE = rf"(^|{_BREAK}|(?:^|{_NO_LETTER})['’\-])"
_AFTER = rf"($|{_BREAK}|['’\-](?:$|{_NO_LETTER}))"
_MARK = "\ufdd0"  # Unicode keeps this out of texts.
_CONDITION = re.compile(r"\s*(\w+)\s*(!=|<=|>=|=|<|>)\s*(\S.*?)\s*", re.DOTALL)
_OF_SIGHT = re.compile(r"(speaker|partner)_(sees|gaze|follows)|both_see|joint_attention")


@dataclass
class _Query:
    """The parts of the SQL. ``filters`` are never null. Users' text goes only into ``values``."""

    values: list[Any] = field(default_factory=list)
    joins: dict[str, None] = field(default_factory=dict)
    filters: list[str] = field(default_factory=list)
    conditions: list[str] = field(default_factory=list)
    columns: dict[str, str] = field(default_factory=dict)

    def bind(self, value: Any) -> str:
        self.values.append(value)
        return f"${len(self.values)}"


def search(
    corpus: str | os.PathLike[str] | Corpus,
    words: str | None = None,
    *,
    pattern: str | None = None,
    speaker: str | None = None,
    dyad: str | None = None,
    session: str | None = None,
    labels: str | Sequence[str] = (),
    context: str | Sequence[str] = (),
    limit: int | None = None,
) -> pd.DataFrame:
    """A row for each utterance that meets every condition, with its first ``match`` between ``left`` and ``right``.

    ``labels`` are like ``"Directive"`` or ``"acts.discursive_act=Directive"``, and ``context`` like
    ``"partner_sees!=@referent"``. In the result's ``attrs``, ``total`` counts the hits without ``limit``, ``unknown``
    the utterances for which a condition could not be decided, and ``notes`` say how to read the result.
    """
    opened = corpus if isinstance(corpus, Corpus) else Corpus.open(corpus)
    if limit is not None and limit < 1:
        raise CorpusToolsError(f"The limit is {limit}.", "Give 1 or more, or none for every hit.")
    query = _Query()
    marked = _match(opened, query, words, pattern)
    people = {"speaker": ("u.speaker", speaker), "dyad": ("s.dyad_id", dyad), "session": ("u.session_id", session)}
    query.filters += [f"{column} = {query.bind(name)}" for column, name in people.values() if name is not None]
    for label in [labels] if isinstance(labels, str) else labels:
        _label(opened, query, label)
    for condition in [context] if isinstance(context, str) else context:
        _context(query, condition)

    found = _run(opened, _sql(query, marked, limit), query.values)
    total, unknown, methods = (found.pop(name).iloc[0] for name in ("total", "unknown", "methods"))
    hits = found.iloc[: int(total)]  # With no hits, the one row only carries the counts.
    if not total:
        _check_names(opened, {kind: name for kind, (_, name) in people.items() if name is not None})
    notes = _notes(query, int(unknown), methods if isinstance(methods, str) else None)
    hits.attrs = {"total": int(total), "unknown": int(unknown), "notes": notes}
    return hits


def hits_as_csv(hits: pd.DataFrame) -> str:
    """Safe to open in a spreadsheet. A list is written in square brackets, so that an empty one is not unknown."""
    lists = {
        name: hits[name].map(lambda cell: f"[{', '.join(cell)}]" if pd.api.types.is_list_like(cell) else None)
        for name in hits.columns
        if _context_types().get(name) == "list"
    }
    return spreadsheet_safe(hits.assign(**lists)).to_csv(index=False, lineterminator="\n")


def _run(corpus: Corpus, query: str, values: list[Any]) -> pd.DataFrame:
    """``Corpus.sql``, but DuckDB itself reads each table whose file is up to date, which is several times as fast."""
    folder = CorpusFolder(corpus.path)
    current = set(re.findall(r"\w+", query)).intersection(schema.TABLES).difference(folder.pending())
    files = {name: glob.escape(str(folder.table_file(name))) for name in current if folder.table_file(name).exists()}
    views = [
        f"{name} as not materialized (from read_parquet(${number}, hive_partitioning = false))"
        for number, name in enumerate(files, len(values) + 1)
    ]
    if views:
        first, rest = query.split(maxsplit=1)
        query = f"with {', '.join(views)}, {rest}" if first == "with" else f"with {', '.join(views)} {query}"
    return corpus.sql(query, [*values, *files.values()])


def _match(corpus: Corpus, query: _Query, words: str | None, pattern: str | None) -> str:
    """Add the filter on the text, and return SQL for the text with a mark on either side of its first match."""
    if words and pattern:
        raise CorpusToolsError("Both words and a pattern were given.", "Give one of them.")
    if pattern:
        try:
            corpus.sql("select regexp_matches('', ?)", [pattern])
        except CorpusToolsError as error:
            reason = str(error.__cause__).removeprefix("Invalid Input Error: ").splitlines()[0]
            remedy = "Patterns are in RE2 syntax, without look-around. Put \\ before a bracket or a sign to find it."
            raise CorpusToolsError(f"The pattern cannot be read: {reason}.", remedy) from error
        expression, marked = pattern, rf"{_MARK}\0{_MARK}"
    elif words and words.strip():
        expression, marked = f"{_BEFORE}({_phrase(words)}){_AFTER}", rf"\1{_MARK}\2{_MARK}\3"
    else:
        return f"'{_MARK * 2}' || text"
    bound = query.bind(f"(?i){expression}")
    query.filters.append(f"regexp_matches(u.text, {bound})")
    return f"regexp_replace(text, {bound}, '{marked}')"


def _phrase(words: str) -> str:
    """A pattern for the words in a row, with any punctuation between them."""
    tokens = [token for token in (each.strip('.,;:!?"“”()[]') for each in words.split()) if token]
    if not tokens:
        raise CorpusToolsError(f"There is no word in '{words}'.", "To find punctuation, search by pattern.")
    within = f"(?:{_LETTER}|['’\\-]{_LETTER})"
    special = {"*": f"{within}*", "'": "['’]", "’": "['’]"}
    spelt = (
        "".join(special.get(sign, rf"\x{{{ord(sign):x}}}") for sign in token) if token.strip("*") else f"{within}+"
        for token in tokens
    )
    return rf"(?:{_NO_LETTER}*{_BREAK}{_NO_LETTER}*)".join(spelt)


def _label(corpus: Corpus, query: _Query, given: str) -> None:
    """Only the preferred annotator's usable answer counts. Without one in that layer, the label is unknown."""
    layer, label = named.groups() if (named := re.fullmatch(r"([^.=]+\.[^=]+)=(.+)", given)) else (None, given)
    used = _run(corpus, "select distinct scheme, layer from labels where label = $1", [label])
    layers = {f"{scheme}.{name}": (scheme, name) for scheme, name in used.itertuples(index=False)}
    if layer is None and len(layers) > 1:
        choices = " or ".join(f"'{each}={label}'" for each in sorted(layers))
        raise CorpusToolsError(f"'{label}' is a label of several layers.", f"Write {choices}.")
    layer = layer or next(iter(layers), None)
    if layer not in layers:
        every = corpus.sql("select distinct scheme, layer, label from labels where label is not null order by all")
        names = (
            every["scheme"] + "." + every["layer"] + "=" + every["label"] if named and len(every) else every["label"]
        )
        raise CorpusToolsError(f"No utterance has the label '{given}'.", _choices(given, names))
    scheme, name = map(query.bind, layers[layer])
    alias = f"l{len(query.conditions)}"
    answers = f"""
        select utterance_id, any_value(annotator) as annotator,
            bool_or(label is not distinct from {query.bind(label)}) as has
        from labels where scheme = {scheme} and layer = {name} and preferred and status = 'ok' group by utterance_id
    """
    query.joins[f"left join ({answers}) {alias} on {alias}.utterance_id = u.utterance_id"] = None
    query.conditions.append(f"{alias}.has")
    query.columns[f"{layer}.annotator"] = f"{alias}.annotator"


def _context_types() -> dict[str, str]:
    return {each["name"]: each["type"] for each in schema.definition("context")["fields"][2:]}


def _context(query: _Query, given: str) -> None:
    parts = _CONDITION.fullmatch(given)
    if not parts:
        remedy = "Write it like partner_sees!=cube, subtask=open* or distance>3."
        raise CorpusToolsError(f"'{given}' is not a condition on the context.", remedy)
    name, sign, value = parts.groups()
    kind, column = _context_types().get(name), f"c.{name}"
    if kind is None:
        raise CorpusToolsError(f"The context has no column '{name}'.", _choices(name, _context_types()))
    query.joins["left join context c on c.utterance_id = u.utterance_id"] = None
    query.columns[name] = column
    if kind == "number":
        if not re.fullmatch(r"[-+]?(\d+\.?\d*|\.\d+)", value):
            raise CorpusToolsError(f"'{name}' holds numbers, and '{value}' is none.", f"Write it like {name}>2.5.")
        query.conditions.append(f"{column} {sign} {query.bind(float(value))}")
        return
    if sign not in ("=", "!="):
        raise CorpusToolsError(f"'{name}' does not hold numbers.", "Compare it with = or !=.")

    if value == REFERENT:
        decided = "select subject, value from judgements where topic = 'utterance.referent'"
        query.joins[f"left join ({decided}) j on j.subject = u.utterance_id"] = None
        referent = "nullif(coalesce(j.value, c.referent_estimate), '')"
        query.columns |= {"referent": referent, "referent_is_estimate": "j.value is null"}
        wanted = referent
    else:
        wanted = query.bind(re.sub(r"([%_\\])", r"\\\1", value).replace("*", "%") if "*" in value else value)

    def holds(items: str) -> str:
        if "*" in value:
            return rf"len([1 for item in {items} if item like {wanted} escape '\']) > 0"
        return f"list_contains({items}, {wanted})"

    test = holds(column if kind == "list" else f"[{column}]")
    absent = "false"
    if _OF_SIGHT.fullmatch(name):
        query.joins[_TRACKED] = None
        query.columns["sees_method"] = "c.sees_method"
        placed = f"c.sees_method in {FROM_POSES!r} and {holds('o.targets')}"
        absent = f"case when ({holds('v.targets')} or {placed}) and not {holds('coalesce(c.sees_unknown, [])')} "
        absent += "then false end"
    test = f"(case when {column} is null or {wanted} is null then null when {test} then true else {absent} end)"
    query.conditions.append(test if sign == "=" else f"not {test}")


# A target that a session's source of visibility never mentions was not found to be out of view.
_TRACKED = f"""
    left join (
        select session_id, list(target) as targets, k.sees_method
        from (select distinct session_id, target, method from visibility)
        join (select distinct session_id, sees_method from context) k using (session_id)
        where list_contains(string_split(k.sees_method, ', '), method) group by all
    ) v on v.session_id = u.session_id and v.sees_method = c.sees_method
    left join (select session_id, list(distinct object) as targets from objects group by all) o
        on o.session_id = u.session_id and c.sees_method in {FROM_POSES!r}
"""


def _sql(query: _Query, marked: str, limit: int | None) -> str:
    names = ['"{}"'.format(name.replace('"', '""')) for name in query.columns]
    further = "".join(f", {value} as {name}" for name, value in zip(names, query.columns.values(), strict=True))
    methods = "string_agg(distinct sees_method, ', ') filter (ok)" if "sees_method" in query.columns else "null"
    return f"""
        with judged as materialized (
            select u.session_id, s.dyad_id, s."order", u.utterance_id, u.position, u.speaker, u."start", u."end",
                u.text, ({" and ".join(query.conditions) or "true"}) as ok {further}
            from utterances u join sessions s on s.session_id = u.session_id {" ".join(query.joins)}
            where {" and ".join([*query.filters, "ok is not false"])}
        ), counts as (
            select count(*) filter (ok) as total, count(*) filter (ok is null) as unknown, {methods} as methods
            from judged
        ), hits as (
            select *, string_split({marked}, '{_MARK}') as parts from (
                select * from judged where ok
                {"" if limit is None else f'order by dyad_id, "order", session_id, position limit {int(limit)}'}
            )
        )
        select h.session_id, dyad_id, utterance_id, speaker, h."start", h."end",
            parts[1] as "left", parts[2] as "match", parts[3] as "right", text,
            exists (
                from segments g where g.kind = 'excluded' and g.session_id = h.session_id and (
                    g."start" < h."end" and h."start" < g."end"
                    or (h."start" = h."end" or g."start" = g."end") and g."start" <= h."end" and h."start" <= g."end"
                )
            ) as in_excluded_stretch,
            {"".join(f"{name}, " for name in names)} total, unknown, methods
        from counts left join hits h on true order by dyad_id, "order", h.session_id, position
    """


def _notes(query: _Query, unknown: int, methods: str | None) -> list[str]:
    notes = []
    if unknown:
        notes.append(f"Left out: {count(unknown, 'utterance')} whose label, context or referent is unknown.")
    if methods:
        notes.append(f"A target counts as in view when it was {sight_wording(methods)}.")
    if "referent" in query.columns:
        notes.append("A referent is an estimate, unless a person marked it.")
    return notes


def _check_names(corpus: Corpus, given: dict[str, str]) -> None:
    """A misspelt name must not pass for a count of none."""
    for kind, name in given.items():
        names = corpus.table("participants")["speaker"] if kind == "speaker" else corpus.table("sessions")[f"{kind}_id"]
        if name not in set(names):
            raise CorpusToolsError(f"The corpus has no {kind} called '{name}'.", _choices(name, names))


def _choices(given: str, names: Iterable[str]) -> str:
    known = list(dict.fromkeys(names))
    guess = "".join(f"Did you mean '{close}'? " for close in difflib.get_close_matches(given, known, n=1))
    return f"{guess}There are: {listed(known, 12)}." if known else "The corpus has none yet."
