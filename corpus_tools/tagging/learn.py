"""Learning a model of any codebook from labelled dialogues."""

from array import array
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import count, pairwise

import numpy as np
from scipy import sparse
from scipy.optimize import minimize_scalar

from corpus_tools.errors import CorpusToolsError
from corpus_tools.tagging.answers import Choice
from corpus_tools.tagging.codebook import Codebook, Layer
from corpus_tools.tagging.descent import fit_linear, fit_network
from corpus_tools.tagging.features import FeatureSet, WordClasses, dialogue_features, punctuates
from corpus_tools.tagging.model import Head, LinearModel
from corpus_tools.tagging.network import COMMON, Network, network_inputs

Solver = Callable[[Head, sparse.csr_matrix, np.ndarray, np.ndarray], np.ndarray]
"""Fits one layer's weights, as ``fit_linear`` does."""

_FOLDS = 4
_ENOUGH_FOR_NETWORK = 5_000
_LARGE = 50_000


@dataclass(frozen=True)
class Dialogue:
    """``labels`` has, for each utterance, its labels in each layer. One without a layer teaches nothing about it.

    Dialogues of one ``group``, such as a dyad, are held out together. ``weight`` is how much each utterance counts.
    """

    group: str
    speakers: Sequence[str]
    texts: Sequence[str]
    labels: Sequence[Mapping[str, Sequence[str]]]
    weight: float = 1.0


@dataclass(frozen=True)
class Examples:
    """Dialogues as numbers, with a row for each utterance. ``views`` are without punctuation and as written."""

    dialogues: Sequence[Dialogue]
    word_classes: WordClasses
    feature_set: FeatureSet
    vocabulary: dict[str, int]
    views: list[sparse.csr_matrix]
    punctuated: np.ndarray

    def each(self, value: Callable[[Dialogue], object]) -> np.ndarray:
        return np.repeat(np.array(list(map(value, self.dialogues))), [len(d.texts) for d in self.dialogues])

    def answers(self, layer: Layer) -> tuple[np.ndarray, np.ndarray]:
        """Whether each utterance was labelled in the layer, and whether it has each label."""
        given = [answer.get(layer.name) for dialogue in self.dialogues for answer in dialogue.labels]
        names = layer.label_names
        if unknown := sorted({label for labels in given for label in labels or ()} - set(names)):
            raise CorpusToolsError(f"The layer '{layer.name}' has no label '{unknown[0]}'.", "Add it to the codebook.")
        if not any(given):
            raise CorpusToolsError(f"No utterance has a label in the layer '{layer.name}'.", "Label some.")
        if not layer.multiple and any(len(labels) != 1 for labels in given if labels is not None):
            raise CorpusToolsError(f"The layer '{layer.name}' takes exactly one label.", "Give each example one.")
        truth = np.zeros((len(given), len(names)), bool)
        for row, labels in enumerate(given):
            truth[row, [names.index(label) for label in labels or ()]] = True
        return np.array([labels is not None for labels in given]), truth


def describe(
    dialogues: Sequence[Dialogue],
    word_classes: WordClasses,
    feature_set: FeatureSet = "plain",
    advance: Callable[[float], None] = lambda share: None,
) -> Examples:
    """A feature that hardly any utterance has is left out. The others are numbered from the commonest."""
    places: dict[str, int] = defaultdict(count().__next__)
    parts = [(array("f"), array("i"), array("i", [0])) for _ in range(2)]
    punctuated: list[bool] = []
    for done, dialogue in enumerate(dialogues, 1):
        marks = punctuates(dialogue.speakers, dialogue.texts)
        punctuated += marks
        for (values, columns, starts), read in zip(parts, ([False] * len(marks), marks), strict=True):
            for found in dialogue_features(dialogue.speakers, dialogue.texts, word_classes, read, feature_set):
                values.extend(found.values())
                columns.extend(map(places.__getitem__, found))
                starts.append(len(columns))
        advance(done / len(dialogues))
    views = [sparse.csr_matrix(tuple(map(np.asarray, part)), (len(punctuated), len(places))) for part in parts]
    counts = np.max([np.bincount(view.indices, minlength=len(places)) for view in views], axis=0)
    kept = np.argsort(-counts, kind="stable")[: np.sum(counts >= (3 if len(punctuated) > _LARGE else 2))]
    names = list(places)
    vocabulary = {names[column]: index for index, column in enumerate(kept)}
    return Examples(dialogues, word_classes, feature_set, vocabulary, [v[:, kept] for v in views], np.array(punctuated))


def learn(
    examples: Examples,
    codebook: Codebook,
    language: str,
    advance: Callable[[float], None] = lambda share: None,
    solve: Solver = fit_linear,
) -> LinearModel:
    """Fit each layer of the codebook, once to the talk without its punctuation and once to the talk as it is."""
    heads: list[Head] = []
    columns, networks = [], {}
    for layer in codebook.layers:
        known, truth = examples.answers(layer)
        head = _head(layer, truth[known])
        fits: list[tuple[np.ndarray, Network | None]] = []
        for view in examples.views:
            same = fits and not examples.punctuated.any()
            fits.append(fits[0] if same else _fit(head, examples, view, known, truth, solve))
            advance((2 * len(heads) + len(fits)) / (2 * len(codebook.layers)))
        heads.append(head)
        columns.append(np.stack([weights for weights, _ in fits]))
        if learnt := [network for _, network in fits if network]:
            networks[layer.name] = learnt
    classes, weights = dict(examples.word_classes), np.concatenate(columns, axis=2)
    return LinearModel(
        language, codebook.fingerprint, heads, classes, examples.vocabulary, weights, examples.feature_set, networks
    )


def held_out_choices(examples: Examples, layer: Layer, held: np.ndarray) -> list[Choice]:
    """The labels that the rows in ``held`` get from a model that learnt from the others alone."""
    known, truth = examples.answers(layer)
    taught = known & ~held
    head, scores = _head(layer, truth[taught]), np.zeros(truth.shape)
    for marked, view in enumerate(examples.views):
        if (rows := held & (examples.punctuated == marked)).any():
            weights, network = _fit(head, examples, view, taught, truth, fit_linear)
            found = view @ weights[:-1] + weights[-1]
            scores[rows] = found[rows]
            if network:
                scores[rows] += network.correction(_inputs(head, examples, view, found)[rows])
    return head.choose(scores[held])


def deal(groups: np.ndarray, among: np.ndarray, folds: int) -> np.ndarray:
    """Each row's fold. The groups of the rows in ``among`` are dealt out in turn, and other groups get -1.

    >>> deal(np.array(list("aabcd")), np.array([True, False, True, True, False]), 2).tolist()
    [0, 0, 1, 0, -1]
    """
    fold = {group: index % folds for index, group in enumerate(np.unique(groups[among]))}
    return np.array([fold.get(group, -1) for group in groups])


def _head(layer: Layer, truth: np.ndarray) -> Head:
    return Head(layer.name, layer.label_names, layer.multiple, may_be_empty=not truth.any(axis=1).all())


def _fit(
    head: Head, examples: Examples, view: sparse.csr_matrix, taught: np.ndarray, truth: np.ndarray, solve: Solver
) -> tuple[np.ndarray, Network | None]:
    """The weights, scaled so that probabilities fit held-out groups, and a network if there is enough to learn it."""
    counting = examples.each(lambda dialogue: dialogue.weight).astype(np.float32)
    weights = solve(head, view[taught], truth[taught], counting[taught])
    folds = deal(examples.each(lambda dialogue: dialogue.group), taught, _FOLDS)
    if folds.max() < 1:  # With one group, stretches of its talk are held out.
        folds = deal(np.cumsum(taught) * _FOLDS // (taught.sum() + 1), taught, _FOLDS)
    scores = np.zeros(truth.shape, np.float32)
    for fold in range(folds.max() + 1):
        rows = taught & (folds != fold)
        fitted = solve(head, view[rows], truth[rows], counting[rows]) if rows.any() else weights
        scores[folds == fold] = view[folds == fold] @ fitted[:-1] + fitted[-1]
    scale = _scale(head, scores[taught], truth[taught], counting[taught])
    network = None
    if examples.feature_set == "detailed" and taught.sum() >= _ENOUGH_FOR_NETWORK:
        scores *= scale
        network = fit_network(head, _inputs(head, examples, view, scores)[taught], scores[taught], truth[taught])
    # Steps of 1/128 change no label that matters, and let the file compress.
    return np.round(weights * scale * 128) / 128, network


def _inputs(head: Head, examples: Examples, view: sparse.csr_matrix, scores: np.ndarray) -> np.ndarray:
    probabilities, common = head.probabilities(scores), view[:, :COMMON]
    edges = pairwise(np.cumsum([0, *(len(dialogue.texts) for dialogue in examples.dialogues)]))
    return np.vstack(
        [
            network_inputs(probabilities[start:end], common[start:end].toarray(), dialogue.speakers)
            for dialogue, (start, end) in zip(examples.dialogues, edges, strict=True)
        ]
    )


def _scale(head: Head, scores: np.ndarray, truth: np.ndarray, counting: np.ndarray) -> float:
    """Temperature scaling: the factor on held-out scores that gives their labels the highest likelihood."""

    def loss(factor: float) -> float:
        p = head.probabilities(scores * np.float32(factor))
        likelihood = np.where(truth, p, 1 - p if head.multiple else 1.0)
        return float(-np.sum(counting * np.log(likelihood.clip(1e-4)).sum(axis=1), dtype=float))

    return float(minimize_scalar(loss, bounds=(0.25, 4), method="bounded", options={"xatol": 0.01}).x)
