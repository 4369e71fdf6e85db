"""The clarification requests' findings, charts and examples, from the stored tables."""

import math

import pandas as pd

from corpus_tools.analysis.corrected import bounds
from corpus_tools.analysis.intervals import mean_over_dyads
from corpus_tools.analysis.measures.clarifications.sequences import ACTION_CHECK, REQUESTS
from corpus_tools.analysis.result import Colours, Display, Example, Figure, Listing, Tables
from corpus_tools.analysis.wording import count, listed

_NAMES = {"open": "Open", "specific": "Specific", "candidate": "Candidate", ACTION_CHECK: "Action check (apart)"}
_RATE = "Requests per 100 utterances"
_MOST_DYADS = 24


def present(tables: Tables, colours: Colours) -> Display:
    rates, found = tables["clarification_rates"], tables["clarifications"]
    requests = found[found["kind"] != ACTION_CHECK]
    dyads = rates.groupby("dyad_id")[["utterances", "words", "requests", *_NAMES]].sum()
    mark = "" if rates["by_people"].sum() == rates["utterances"].sum() else " The labels are unvalidated."
    corrected = [
        f"Corrected by people's labels of a random sample of {row.labelled:,}, there are {row.rate:.1f} clarification "
        f"requests per 100 utterances ({bounds(row)})."
        for row in tables.get("clarification_corrected", pd.DataFrame()).itertuples()
    ]
    mark = " This is not corrected for errors of labelling." if mark and corrected else mark
    if requests.empty:
        findings = [f"None of {count(rates['utterances'].sum(), 'utterance')} is labelled as a request.{mark}"]
        return Display(corrected + findings + _kinds(dyads))
    findings = [*corrected, _rate(dyads) + mark, *_kinds(dyads), _resolution(requests)]
    figures = [_by_kind(dyads, mark), *_by_role(rates, mark), *_by_speaker(rates, colours, mark)]
    return Display(findings, figures, [_listing(dyads)], _examples(requests))


def _rate(dyads: pd.DataFrame) -> str:
    rate = mean_over_dyads(100 * dyads["requests"] / dyads["utterances"])
    total = (
        f"{count(dyads['requests'].sum(), 'clarification request')} in {count(dyads['utterances'].sum(), 'utterance')}"
    )
    average = " in the average dyad" if len(dyads) > 1 else ""
    return f"The labels mark {total}: {rate.value:.1f} per 100 utterances{average} ({rate.bounds()})."


def _kinds(dyads: pd.DataFrame) -> list[str]:
    totals = dyads.sum()
    kinds = [f"{totals[kind]:,} {kind}" for kind in sorted(REQUESTS, key=lambda kind: -totals[kind])]
    parts = [f"By kind: {listed(kinds)}."] if totals["requests"] else []
    if totals[ACTION_CHECK]:
        parts.append(f"Counted apart: {count(totals[ACTION_CHECK], 'check')} on an action.")
    return [" ".join(parts)] if parts else []


def _resolution(requests: pd.DataFrame) -> str:
    """An unresolved request counts as longer than any other, so that it is not dropped from the medians."""
    resolved = requests["resolved_id"].notna()
    share = f"{resolved.sum():,} ({resolved.mean():.0%})"
    finding = f"Of {count(len(requests), 'request')}, {share} ended with a reply, whether or not it helped."
    turns = requests["turns"].astype(float).fillna(math.inf).quantile(0.5, interpolation="lower")
    if math.isinf(turns):
        return finding
    timed = requests.dropna(subset="start")
    seconds = (timed["resolved_at"] - timed["start"]).fillna(math.inf).quantile(0.5, interpolation="lower")
    time = f" and {seconds:.1f} seconds" if math.isfinite(seconds) else ""
    return f"{finding} From the request to the end of the last reply, the median is {count(turns, 'turn')}{time}."


def _by_kind(dyads: pd.DataFrame, mark: str) -> Figure:
    from corpus_tools.analysis import charts

    rows = (100 * dyads[list(_NAMES)]).div(dyads["utterances"], axis=0).rename(columns=_NAMES).reset_index()
    chart = charts.dyads_and_means(rows.melt("dyad_id", var_name="kind", value_name="rate"), "kind", "rate", _RATE)
    return Figure("Requests by kind", charts.key(len(dyads)) + mark, chart)


def _rates_by(rates: pd.DataFrame, by: str) -> pd.DataFrame:
    sums = rates.groupby(["dyad_id", by])[["requests", "utterances"]].sum().reset_index()
    return sums.assign(rate=100 * sums["requests"] / sums["utterances"])


def _by_role(rates: pd.DataFrame, mark: str) -> list[Figure]:
    from corpus_tools.analysis import charts

    if rates["role"].nunique() < 2:
        return []
    rows = _rates_by(rates, "role")
    chart = charts.dyads_and_means(rows, "role", "rate", f"{_RATE} in the role")
    return [Figure("Requests by role", charts.key(rows["dyad_id"].nunique()) + mark, chart)]


def _by_speaker(rates: pd.DataFrame, colours: Colours, mark: str) -> list[Figure]:
    import altair as alt

    from corpus_tools.analysis import charts

    rows = _rates_by(rates, "speaker")
    if rows["dyad_id"].nunique() > _MOST_DYADS:
        return []
    rows["place"] = rows.groupby("dyad_id").cumcount()
    counts = zip(rows["speaker"], rows["requests"], rows["utterances"], strict=True)
    rows["label"] = [f"{speaker}: {requests:,} of {utterances:,}" for speaker, requests, utterances in counts]
    base = alt.Chart(charts.data(rows)).encode(
        alt.X("rate:Q", title=f"{_RATE} of the speaker's").axis(tickCount=8),
        alt.Y("dyad_id:N", title="Dyad"),
        alt.YOffset("place:O"),
    )
    bars = base.mark_bar().encode(charts.by_speaker(rows["speaker"], colours).legend(None))
    chart = charts.styled(bars + base.mark_text(align="left", dx=4).encode(text="label:N"), alt.Step(14))
    return [Figure("Who asks", f"Beside each bar are the speaker's requests and labelled utterances.{mark}", chart)]


def _listing(dyads: pd.DataFrame) -> Listing:
    shown = dyads.head(_MOST_DYADS)
    by_words = 1000 * shown["requests"] / shown["words"].where(shown["words"] > 0)
    rows = pd.DataFrame(
        {
            "Utterances": shown["utterances"],
            "Requests": shown["requests"],
            "Per 100 utterances": (100 * shown["requests"] / shown["utterances"]).round(1),
            "Per 1,000 words": by_words.round(1),
            "Action checks": shown[ACTION_CHECK],
        }
    )
    part = f"The first {len(shown)} of {len(dyads):,} dyads. " if len(shown) < len(dyads) else ""
    caption = f"{part}The clarification_rates table has the counts for each speaker and session."
    return Listing("Requests in each dyad", caption, rows.rename_axis("Dyad").reset_index())


def _examples(requests: pd.DataFrame) -> list[Example]:
    """Two of each kind, taken at even steps through the corpus, and not for being good ones."""
    examples = []
    for kind in REQUESTS:
        own = requests[requests["kind"] == kind]
        for row in own.iloc[sorted({len(own) // 3, 2 * len(own) // 3}) if len(own) else []].itertuples():
            parts = [(row.source_id, "trouble source"), (row.utterance_id, "request"), (row.answer_id, "answer")]
            remarks = {utterance_id: remark for utterance_id, remark in parts if pd.notna(utterance_id)}
            examples.append(Example(f"Labelled {kind}, in session {row.session_id}", list(remarks), remarks))
    return examples
