"""A worked analysis of your own: do dyads acknowledge each other more when they cannot see each other?

    corpus-tools run examples/study -o corpus --pipeline transcripts
    python examples/acknowledgements.py corpus condition

It joins a stored analysis to an attribute of the sessions, takes one value for each dyad, and compares the groups.
"""

import argparse

import pandas as pd
from scipy import stats

from corpus_tools import Corpus, CorpusToolsError

FEWEST_DYADS = 6

# The analyses' tables count each utterance once, and leave out whatever is excluded. The raw tables do not.
QUERY = """
    select session_id, sum(value * utterances) as weighted, sum(utterances) as labelled
    from trends where measure = 'Acknowledgement, % of utterances'
    group by session_id
"""


def rates(corpus: Corpus, attribute: str) -> pd.DataFrame:
    """Acknowledgements per 100 utterances: a row for each dyad, and a column for each value of the attribute."""
    sessions = corpus.sql(QUERY).merge(corpus.sessions, on="session_id")
    sums = sessions.groupby(["dyad_id", attribute])[["weighted", "labelled"]].sum()
    return (sums["weighted"] / sums["labelled"]).unstack()


def compare(dyads: pd.DataFrame) -> str:
    """Dyads are the unit: a test over utterances would count each dyad hundreds of times."""
    if len(dyads.columns) != 2 or dyads.count().min() < FEWEST_DYADS:
        return f"Not tested: that needs two groups of {FEWEST_DYADS} dyads or more."
    first, second = dyads.columns
    if len(both := dyads.dropna()) >= FEWEST_DYADS:
        test = stats.ttest_rel(both[second], both[first])
    elif both.empty:
        test = stats.ttest_ind(dyads[second].dropna(), dyads[first].dropna(), equal_var=False)
    else:
        return "Not tested: some dyads are in both groups, and too few for a paired test."
    low, high = test.confidence_interval()
    return f"{second} minus {first}: 95% interval {low:.1f} to {high:.1f}, p = {test.pvalue:.3f}, uncorrected."


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus")
    parser.add_argument("attribute", help="a column of the sessions table, such as condition")
    arguments = parser.parse_args()
    try:
        corpus = Corpus.open(arguments.corpus)
        if arguments.attribute not in corpus.sessions:
            parser.error(f"The sessions have only: {', '.join(corpus.sessions)}.")
        dyads = rates(corpus, arguments.attribute)
    except CorpusToolsError as error:
        parser.error(f"{error} This needs a corpus that is tagged and analysed.")
    if dyads.empty:
        parser.error("No utterance is labelled an acknowledgement. Run 'corpus-tools tag', then 'analyze'.")
    print(*corpus.analysis_notes()["trends"], sep="\n")
    print("\nAcknowledgements per 100 utterances")
    print(dyads.round(1).to_string(na_rep=""))
    print(dyads.agg(["mean", "count"]).round(1).to_string())
    print(compare(dyads))


if __name__ == "__main__":
    main()
