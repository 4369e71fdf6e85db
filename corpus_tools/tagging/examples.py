"""One annotator's labels in a corpus, as dialogues to learn from."""

from collections import Counter, defaultdict

import pandas as pd

from corpus_tools.tagging.codebook import Codebook
from corpus_tools.tagging.learn import Dialogue


def labelled_dialogues(
    sessions: pd.DataFrame, utterances: pd.DataFrame, labels: pd.DataFrame, codebook: Codebook
) -> tuple[list[Dialogue], list[str]]:
    """The sessions that have a usable label, and notes on the labels that were left out.

    ``labels`` holds one annotator's rows for each utterance and layer, in the codebook's scheme.
    """
    spoken = utterances[utterances["text"].str.strip() != ""].sort_values(["session_id", "position"])
    answers, left_out = _answers(labels, spoken, codebook)
    dyads = dict(zip(sessions["session_id"], sessions["dyad_id"], strict=True))
    dialogues = []
    for session_id, rows in spoken.groupby("session_id"):
        given = [answers.get(utterance_id, {}) for utterance_id in rows["utterance_id"].tolist()]
        if any(given):
            dialogues.append(Dialogue(dyads[session_id], rows["speaker"].tolist(), rows["text"].tolist(), given))
    return dialogues, [f"Labels of {len(ids):,} utterances were left out: {why}." for why, ids in left_out.items()]


def _answers(
    labels: pd.DataFrame, spoken: pd.DataFrame, codebook: Codebook
) -> tuple[dict[str, dict[str, list[str]]], dict[str, set[str]]]:
    with_text = set(spoken["utterance_id"].tolist())
    suspect = set(spoken["utterance_id"][spoken["labels_suspect"].eq(True)]) if "labels_suspect" in spoken else set()
    layers = {layer.name: (set(layer.label_names), layer.multiple) for layer in codebook.layers}
    given: dict[tuple[str, str, str, str], list[str]] = defaultdict(list)
    columns = (labels[name].tolist() for name in ("utterance_id", "layer", "annotator", "status", "label"))
    for utterance_id, layer, annotator, status, label in zip(*columns, strict=True):
        given[utterance_id, layer, annotator, status] += [label] if isinstance(label, str) else []
    answers: dict[str, dict[str, list[str]]] = defaultdict(dict)
    left_out: dict[str, set[str]] = defaultdict(set)
    for (utterance_id, layer, annotator, status), names in given.items():
        if status != "ok":
            why = f"their status is {status}"
        elif annotator == "imported" and utterance_id in suspect:
            why = "they are marked in utterances.labels_suspect"
        elif utterance_id not in with_text:
            why = "they have no text"
        elif layer not in layers:
            why = f"the codebook has no layer '{layer}'"
        elif unknown := sorted(set(names) - layers[layer][0]):
            why = f"the layer '{layer}' has no label '{unknown[0]}'"
        elif not layers[layer][1] and len(names) != 1:
            why = f"the layer '{layer}' takes exactly one label"
        else:
            answers[utterance_id][layer] = names
            continue
        left_out[why].add(utterance_id)
    return answers, left_out


def label_counts(dialogues: list[Dialogue]) -> Counter[tuple[str, str]]:
    """How many utterances have each layer and label."""
    answers = (answer for dialogue in dialogues for answer in dialogue.labels)
    return Counter((layer, label) for answer in answers for layer, labels in answer.items() for label in labels)
