"""One stored analysis: its findings, charts, examples and tables. The same code shows every analysis."""

from collections.abc import Sequence
from itertools import groupby
from typing import Any

import pandas as pd
import streamlit as st

from corpus_tools.analysis import sections
from corpus_tools.analysis.colours import GREY, speaker_colours
from corpus_tools.analysis.result import Analysis, Example, Figure, Section
from corpus_tools.analysis.wording import count
from corpus_tools.store.corpus import Corpus

from ..elements import Html, moment, notice, put, speaker, stamp, table, tag

_FILTERS = {"dyad_id": "Dyad", "expression": "Expression", "kind": "Kind"}


def show(corpus: Corpus, analysis: Analysis) -> None:
    put(tag("h1", analysis.title), tag("p", analysis.definition, css="faint definition"))
    section = next((each for each in sections(corpus) if each.name == analysis.name), None)
    if section is None:
        notice("This analysis has not been run. Run 'corpus-tools analyze' on the corpus, and reload the page.")
        return
    if section.outdated:
        notice("The corpus has changed since this was computed. Run 'corpus-tools analyze' again.", "warning")
    display = section.display
    if display.findings:
        put(tag("ul", *(tag("li", finding) for finding in display.findings), css="findings"))
    for gap in section.gaps:
        notice(gap, "error" if section.state == "failed" else "note")
    _figures(display.figures)
    for listing in display.listings:
        put(tag("h2", listing.title), tag("p", listing.caption, css="faint"), table(listing.rows))
    if display.examples:
        put(tag("h2", "Examples"), tag("div", *_quotes(corpus, display.examples), css="examples"))
    if section.tables:
        _browse(corpus, section)
    if section.notes:
        put(tag("h2", "How this was computed"), tag("ul", *(tag("li", note) for note in section.notes), css="faint"))


def _figures(figures: Sequence[Figure]) -> None:
    for first in range(0, len(figures), 2):
        for column, figure in zip(st.columns(2), figures[first : first + 2], strict=False):
            with column.container(border=True, height="stretch"):
                put(tag("h3", figure.title), tag("p", figure.caption, css="faint caption"))
                # Streamlit would also fit the axes and legends into the chart's height, and drop labels to do so.
                chart: Any = figure.chart.properties(autosize={"type": "fit-x", "contains": "padding"})
                st.altair_chart(chart, width="stretch", alt=figure.title)


def _utterances(corpus: Corpus, ids: list[str]) -> pd.DataFrame:
    query = """
        select utterance_id, session_id, speaker, "start", text from utterances
        where utterance_id in (select unnest(?::varchar[]))
    """
    return corpus.sql(query, [ids]).set_index("utterance_id")


def _quotes(corpus: Corpus, examples: Sequence[Example]) -> list[Html]:
    """Each example as a card, each of whose lines leads to its moment in the session."""
    found = _utterances(corpus, [each for example in examples for each in example.utterance_ids])
    colours = speaker_colours(corpus.table("participants"))

    def line(utterance_id: str, remark: str) -> Html:
        if utterance_id not in found.index:
            return tag("p", "This utterance is no longer in the corpus.", css="faint")
        row = found.loc[utterance_id]
        return tag(
            "a",
            tag("time", stamp(row["start"]) or "open"),
            speaker(row["speaker"], colours.get(row["speaker"], GREY)),
            tag("span", row["text"], *([" ", tag("small", remark, css="remark")] if remark else []), dir="auto"),
            href=moment(row["session_id"], utterance_id),
            title=f"Go to this moment in {row['session_id']}",
            css="line",
        )

    def card(example: Example) -> Html:
        parts = [tag("h3", example.title)]
        for session_id, ids in groupby(example.utterance_ids, found["session_id"].get):
            if session_id and session_id not in example.title:
                parts.append(tag("p", session_id, css="where"))
            parts += [line(each, example.remarks.get(each, "")) for each in ids]
        return tag("section", *parts)

    return [card(example) for example in examples]


@st.fragment
def _browse(corpus: Corpus, section: Section) -> None:
    """The stored tables in full. A row that names an utterance quotes it and leads to it."""
    put(tag("h2", "Every row"))
    names = sorted(section.tables, key=lambda name: "utterance_id" not in section.tables[name])
    with st.container(horizontal=True, vertical_alignment="bottom"):
        name = st.selectbox("Table", names, width=260, key=f"table of {section.name}")
        rows = section.tables[name]
        for column, label in _FILTERS.items():
            if column in rows:
                chosen = st.selectbox(label, rows[column].dropna().unique(), index=None, placeholder="All", width=220)
                rows = rows if chosen is None else rows[rows[column] == chosen]
    if "utterance_id" in rows:
        rows = _with_utterances(corpus, rows)
    link = st.column_config.LinkColumn(display_text="Open", pinned=True)
    quote = st.column_config.TextColumn(width="large")
    st.dataframe(rows, hide_index=True, placeholder="", column_config={"Moment": link, "Utterance": quote})
    put(tag("p", f"{count(len(rows), 'row')} of analysis/{name}.parquet", css="faint"))


def _with_utterances(corpus: Corpus, rows: pd.DataFrame) -> pd.DataFrame:
    """A link and the text come first, and the ids last."""
    found = _utterances(corpus, list(rows["utterance_id"].dropna().unique())).reindex(rows["utterance_id"])
    links = [moment(session, key) if pd.notna(session) else None for key, session in found["session_id"].items()]
    columns = sorted(rows.columns, key=lambda name: name.endswith("_id"))
    return rows.assign(Moment=links, Utterance=list(found["text"]))[["Moment", "Utterance", *columns]]
