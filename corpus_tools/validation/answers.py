"""Each annotator's answer to each question, as a tuple of labels."""

import pandas as pd

from corpus_tools.store.corpus import Corpus
from corpus_tools.store.session import ANNOTATOR_ORDER

PEOPLE = ("adjudicated", "human")


def read_answers(corpus: Corpus, scheme: str) -> pd.DataFrame:
    """``utterance_id``, ``layer``, ``annotator``, ``preferred``, ``person`` and ``labels`` of the usable answers.

    ``labels`` is sorted, and empty where none applies.
    """
    query = """select utterance_id, layer, annotator, bool_or(preferred) as preferred,
                      split_part(annotator, ':', 1) in ? as person,
                      list_sort(list_distinct(list(label))) as labels
               from labels where scheme = ? and status = 'ok' group by utterance_id, layer, annotator
               order by list_position(?, split_part(annotator, ':', 1)), preferred desc, annotator, utterance_id"""
    found = corpus.sql(query, [list(PEOPLE), scheme, list(ANNOTATOR_ORDER)])
    return found.assign(labels=pd.Series([tuple(labels) for labels in found["labels"]], dtype=object))


def best(answers: pd.DataFrame, layer: str, person: bool) -> pd.DataFrame:
    """By utterance, the first of people's answers, or the first of the others. Imported ones may be a machine's."""
    own = answers[(answers["layer"] == layer) & (answers["person"] == person)]
    return own.drop_duplicates("utterance_id").set_index("utterance_id")
