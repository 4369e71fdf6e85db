"""The conventions' findings, charts and examples, from the stored tables."""

from collections.abc import Iterable

import pandas as pd

from corpus_tools.analysis.intervals import Estimate, mean_over_dyads
from corpus_tools.analysis.result import Colours, Display, Example, Figure, Listing, Tables
from corpus_tools.analysis.wording import count, listed

_LISTED = 40
_FOR_A_DYAD = 8
_TIMELINES = 3
_EXAMPLES = 4


def present(tables: Tables, colours: Colours) -> Display:
    parts = [_candidates(tables["conventions"], tables["convention_uses"], colours)]
    if "convention_surrogates" in tables:
        parts.append(_against_chance(tables["convention_surrogates"]))
    if "repetitions" in tables:
        parts.insert(0, _by_repetition(tables["repetitions"]))
    return Display.of(parts)


def _candidates(conventions: pd.DataFrame, uses: pd.DataFrame, colours: Colours) -> Display:
    if conventions.empty:
        return Display(["No expression was brought up afresh by both partners of any dyad."])
    common = (conventions["other_dyads"] >= 0.5) | conventions["game_term"]
    own = conventions[~common & conventions["variant_of"].isna()].sort_values("score", ascending=False, kind="stable")
    widespread = conventions[common]
    findings = [_shared(own)]
    if len(widespread):
        terms = widespread.groupby("expression")["occasions"].sum().nlargest(5)
        findings.append(f"Common terms, used by most dyads or in the game's logs, include {_quoted(terms.index)}.")
    if own.empty:
        return Display(findings)
    best = own.groupby("dyad_id").head(1)
    shown = own.groupby("dyad_id").head(min(_FOR_A_DYAD, max(3, _LISTED // len(best))))
    shown = shown[shown["dyad_id"].isin(best["dyad_id"].head(_LISTED // 3))]
    keys = ["dyad_id", "expression"]
    timelines = [
        _timeline(own.loc[own["dyad_id"] == dyad_id, keys].head(_FOR_A_DYAD).merge(uses), colours)
        for dyad_id in best["dyad_id"].head(_TIMELINES)
    ]
    traced = best.dropna(subset="introduced_by")[keys].head(_EXAMPLES).merge(uses)
    examples = [_example(rows) for _, rows in traced.groupby(keys, sort=False)]
    return Display(findings, timelines, [_listing(shown, conventions, len(best))], examples)


def _shared(own: pd.DataFrame) -> str:
    if own.empty:
        return "No expression stands out as a dyad's own: what the partners share is mostly the game's terms."
    recurring = own[own["occasions"] >= 3]
    if recurring.empty:
        return f"No candidate came up on more than two occasions. The best: {_quoted(own['expression'].unique()[:3])}."
    by_dyad = recurring.groupby("dyad_id")
    best = by_dyad.head(1).head(3) if by_dyad.ngroups >= 3 else recurring.head(3)
    named = [
        f"“{row.expression}” (dyad {row.dyad_id}, {count(row.occasions, 'occasion')}"
        f"{'' if row.shared else ', one speaker only'})"
        for row in best.itertuples()
    ]
    what = "a dyad's own expressions" if own["expected"].notna().any() else "conventions"
    return f"Among the strongest candidates for {what}: {listed(named)}."


def _quoted(expressions: Iterable[str]) -> str:
    return listed(f"“{expression}”" for expression in expressions)


def _listing(shown: pd.DataFrame, conventions: pd.DataFrame, dyads: int) -> Listing:
    shown = shown.sort_values("dyad_id", kind="stable")
    variants = conventions[conventions["dyad_id"].isin(shown["dyad_id"])].groupby(["dyad_id", "variant_of"])
    beside = variants["expression"].agg(lambda forms: ", ".join(forms[:2])).to_dict()
    unknown = shown["shared"].map({True: "unknown", False: "nobody"})
    rows = pd.DataFrame(
        {
            "Dyad": shown["dyad_id"],
            "Expression": shown["expression"],
            "Often with": [beside.get(key, "") for key in zip(shown["dyad_id"], shown["expression"], strict=True)],
            "Introduced by": shown["introduced_by"].fillna("unknown"),
            "Taken up by": shown["taken_up_by"].fillna(unknown),
            "Uses": shown["uses"],
            "Occasions": shown["occasions"],
            "Other dyads using it": ["unknown" if pd.isna(share) else f"{share:.0%}" for share in shown["other_dyads"]],
        }
    ).reset_index(drop=True)
    part = shown["dyad_id"].nunique()
    caption = (
        f"The best few of {'each dyad' if part == dyads else f'{part} of the {dyads:,} dyads that have any'}, without "
        "the game's terms. Uses are utterances; occasions leave out echoes. The conventions table has them all."
    )
    return Listing("Candidate conventions", caption, rows)


def _timeline(uses: pd.DataFrame, colours: Colours) -> Figure:
    import altair as alt

    from corpus_tools.analysis import charts

    rows = uses[["expression", "speaker", "progress"]].assign(use=uses["echo"].map({False: "fresh", True: "echo"}))
    sizes = alt.Scale(domain=["fresh", "echo"], range=[110, 22])
    chart = (
        alt.Chart(charts.data(rows))
        .mark_circle(opacity=0.85)
        .encode(
            alt.X("progress:Q", title="Through the dyad's utterances", scale=alt.Scale(domain=[0, 1])).axis(format="%"),
            alt.Y("expression:N", sort=list(rows["expression"].unique()), title=None).axis(grid=True),
            charts.by_speaker(rows["speaker"], colours),
            alt.Size("use:N", scale=sizes, title=None),
            tooltip=["expression:N", "speaker:N", "use:N"],
        )
    )
    title = f"Who used each candidate and when, in dyad {uses['dyad_id'].iloc[0]}"
    caption = "A dot for each utterance that holds the expression, over all the dyad's sessions."
    return Figure(title, caption, charts.styled(chart, 26 * rows["expression"].nunique()))


def _example(uses: pd.DataFrame) -> Example:
    """The first use, the partner's first fresh use, and the last."""
    fresh = uses[~uses["echo"]]
    uptake = fresh[fresh["speaker"] != uses["speaker"].iloc[0]].head(1)
    middle = uptake if len(uptake) else fresh.iloc[[len(fresh) // 2]]
    remarks = {uses["utterance_id"].iloc[0]: "first use"}
    remarks.setdefault(middle["utterance_id"].iloc[0], "taken up" if len(uptake) else "used again")
    remarks.setdefault(uses["utterance_id"].iloc[-1], "last use")
    return Example(f"“{uses['expression'].iloc[0]}” in dyad {uses['dyad_id'].iloc[0]}", list(remarks), remarks)


def _against_chance(surrogates: pd.DataFrame) -> Display:
    from corpus_tools.analysis import charts

    shares = 100 * surrogates.groupby("dyad_id")[["real", "surrogate"]].mean()
    excess = mean_over_dyads(shares["real"] - shares["surrogate"])
    finding = (
        f"Partners shared {shares['real'].mean():.1f}% of their expressions beyond an echo, and surrogate pairs "
        f"{shares['surrogate'].mean():.1f}%: a difference of {excess.value:.1f} points ({excess.bounds()})."
        f"{_verdict(excess)}"
    )
    rows = shares.rename(columns={"real": "Real pairs", "surrogate": "Surrogate pairs"}).reset_index()
    rows = rows.melt("dyad_id", var_name="pairs", value_name="share")
    chart = charts.dyads_and_means(rows, "pairs", "share", "Expressions shared beyond an echo (%)")
    caption = (
        f"{charts.key(excess.dyads)} Surrogates are matched on task, role and number of words. Real partners also "
        "share a situation, so a difference does not by itself show that they adapted to each other. "
        "And since they talk of the same things at once, more of their uses count as echoes, which works against them."
    )
    return Display([finding], [Figure("Real pairs against surrogate pairs", caption, chart)])


def _verdict(excess: Estimate) -> str:
    if excess.low is None or excess.high is None:
        return ""
    if excess.low > 0:
        return " Partners share more than strangers do."
    return " The data do not show that partners share more than strangers do."


def _by_repetition(trials: pd.DataFrame) -> Display:
    from corpus_tools.analysis import charts

    trials = trials.dropna(subset=["repetition", "words"]).astype({"repetition": int, "words": float})
    keys = ["dyad_id", "target"]
    firsts = trials[trials["repetition"] == 1]
    pairs = firsts.merge(trials[trials["repetition"] > 1], on=keys, suffixes=("_first", ""))
    if pairs.empty:
        return Display(["No dyad has both a first and a later description of any target, so none can be compared."])
    reached = pairs["repetition"].value_counts()
    last = reached.index[reached >= reached.max() / 2].max()
    pairs = pairs[pairs["repetition"] == last]
    words = pairs.groupby("dyad_id")[["words_first", "words"]].mean()
    change = mean_over_dyads(words["words"] - words["words_first"])
    findings = [
        f"Describers used {words['words_first'].mean():.1f} words for a target the first time and "
        f"{words['words'].mean():.1f} at repetition {last}: a change of {change.value:+.1f} ({change.bounds()})."
    ]
    key = "Thin lines are dyads. The thick line is their mean, with a 95% interval where there are enough of them."
    chart = charts.course(trials, "repetition", "words", "Repetition", "The describer's words in a trial")
    figures = [Figure("Words by repetition", key, chart)]
    scored = pairs.dropna(subset=["outcome_first", "outcome"]).groupby("dyad_id")[["outcome_first", "outcome"]].mean()
    if len(scored):
        change = mean_over_dyads(scored["outcome"] - scored["outcome_first"])
        findings.append(
            f"The mean outcome of those trials went from {scored['outcome_first'].mean():.2f} to "
            f"{scored['outcome'].mean():.2f}: a change of {change.value:+.2f} ({change.bounds(2)})."
        )
        chart = charts.course(trials, "repetition", "outcome", "Repetition", "Mean outcome")
        figures.append(Figure("Outcome by repetition", key, chart))
    changes = (pairs["words"] - pairs["words_first"]).sort_values(kind="stable")
    typical = pairs.loc[changes.index[len(changes) // 2]]
    own = trials[(trials["dyad_id"] == typical["dyad_id"]) & (trials["target"] == typical["target"])]
    own = own[own["repetition"] <= last]
    remarks = {
        ids[0]: f"repetition {n}" for n, ids in zip(own["repetition"], own["utterance_ids"], strict=True) if len(ids)
    }
    title = f"Target {typical['target']} in dyad {typical['dyad_id']}, whose change in length is the median"
    quoted = [utterance_id for ids in own["utterance_ids"] for utterance_id in ids]
    return Display(findings, figures, examples=[Example(title, quoted, remarks)] if quoted else [])
