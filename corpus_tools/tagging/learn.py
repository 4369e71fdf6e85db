"""Learning a linear model of any codebook from labelled dialogues."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.optimize import minimize_scalar
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold

from corpus_tools.errors import CorpusToolsError
from corpus_tools.tagging.codebook import Codebook, Layer
from corpus_tools.tagging.features import Features, FeatureSet, WordClasses, dialogue_features, punctuates
from corpus_tools.tagging.model import Head, LinearModel, encode

_NEVER = -30.0
_FOLDS = 4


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
class _Examples:
    features: sparse.csr_matrix
    truth: np.ndarray
    weights: np.ndarray
    groups: np.ndarray

    def only(self, rows: np.ndarray) -> "_Examples":
        return _Examples(self.features[rows], self.truth[rows], self.weights[rows], self.groups[rows])


def learn(
    dialogues: Sequence[Dialogue],
    codebook: Codebook,
    language: str,
    word_classes: WordClasses,
    c: float = 1.0,
    feature_set: FeatureSet = "plain",
) -> LinearModel:
    """Fit logistic regressions, once to the talk without its punctuation and once to the talk as it is.

    ``c`` is the inverse strength of regularisation. Scores are scaled so that the probabilities fit held-out groups.
    """
    views = [
        [found for d in dialogues for found in _describe(d, word_classes, marks, feature_set)]
        for marks in (False, True)
    ]
    counts = Counter(name for plain, marked in zip(*views, strict=True) for name in plain.keys() | marked.keys())
    vocabulary = {name: index for index, name in enumerate(sorted(name for name in counts if counts[name] > 1))}
    matrices = [_matrix(view, vocabulary) for view in views]
    answers = [answer for dialogue in dialogues for answer in dialogue.labels]
    weights = np.array([dialogue.weight for dialogue in dialogues for _ in dialogue.texts])
    groups = np.array([dialogue.group for dialogue in dialogues for _ in dialogue.texts])
    heads, columns = [], []
    for layer in codebook.layers:
        rows = [row for row, answer in enumerate(answers) if layer.name in answer]
        truth = _truth(layer, [answers[row][layer.name] for row in rows])
        head = Head(layer.name, layer.label_names, layer.multiple, may_be_empty=not truth.any(axis=1).all())
        examples = [_Examples(matrix[rows], truth, weights[rows], groups[rows]) for matrix in matrices]
        heads.append(head)
        columns.append(np.stack([_fit(head, view, c) * _scale(head, view, c) for view in examples]))
    # Steps of 1/128 change no label that matters, and let the file compress.
    rounded = np.round(np.concatenate(columns, axis=2) * 128) / 128
    return LinearModel(language, codebook.fingerprint, heads, dict(word_classes), vocabulary, rounded, feature_set)


def _describe(dialogue: Dialogue, word_classes: WordClasses, marks: bool, feature_set: FeatureSet) -> list[Features]:
    punctuation = [marks and used for used in punctuates(dialogue.speakers, dialogue.texts)]
    return dialogue_features(dialogue.speakers, dialogue.texts, word_classes, punctuation, feature_set)


def _matrix(described: list[Features], vocabulary: Mapping[str, int]) -> sparse.csr_matrix:
    places, values, starts = [], [], [0]
    for found in described:
        row = encode(found, vocabulary)
        places += row[0]
        values += row[1]
        starts.append(len(places))
    return sparse.csr_matrix((values, places, starts), shape=(len(described), len(vocabulary)))


def _truth(layer: Layer, given: list[Sequence[str]]) -> np.ndarray:
    """For each example and label, whether the example has it."""
    unknown = sorted({label for labels in given for label in labels} - set(layer.label_names))
    if unknown:
        raise CorpusToolsError(f"The layer '{layer.name}' has no label '{unknown[0]}'.", "Add it to the codebook.")
    if not any(given):
        raise CorpusToolsError(f"No utterance has a label in the layer '{layer.name}'.", "Label some.")
    if not layer.multiple and any(len(labels) != 1 for labels in given):
        raise CorpusToolsError(f"The layer '{layer.name}' takes exactly one label.", "Give each example one.")
    return np.array([[name in labels for name in layer.label_names] for labels in given])


def _fit(head: Head, examples: _Examples, c: float) -> np.ndarray:
    """A column of weights for each label. A label that the examples always or never have is always or never given."""
    truth = examples.truth
    fitted = np.zeros((examples.features.shape[1] + 1, truth.shape[1]))
    fitted[-1] = np.where(truth.all(axis=0), -_NEVER, _NEVER)
    varied = np.flatnonzero(truth.any(axis=0) & ~truth.all(axis=0))

    def regress(target: np.ndarray) -> np.ndarray:
        model = LogisticRegression(C=c, max_iter=1000).fit(examples.features, target, examples.weights)
        return np.vstack([model.coef_.T, model.intercept_])

    if head.multiple:
        for column in varied:
            fitted[:, [column]] = regress(truth[:, column])
    elif len(varied):
        found = regress(truth.argmax(axis=1))
        fitted[:, varied] = np.hstack([-found, found]) / 2 if len(varied) == 2 else found
    return fitted


def _scale(head: Head, examples: _Examples, c: float) -> float:
    """Temperature scaling: the factor on the scores that gives held-out groups the highest likelihood."""
    if len(set(examples.groups)) < _FOLDS:
        return 1.0
    scores = np.zeros(examples.truth.shape)
    for taught, held in GroupKFold(_FOLDS).split(scores, groups=examples.groups):
        fitted = _fit(head, examples.only(taught), c)
        scores[held] = examples.features[held] @ fitted[:-1] + fitted[-1]

    def loss(factor: float) -> float:
        p = head.probabilities(scores * factor)
        likelihood = np.where(examples.truth, p, 1 - p if head.multiple else 1.0)
        return float(-examples.weights @ np.log(likelihood.clip(1e-4)).sum(axis=1))

    return float(minimize_scalar(loss, bounds=(0.25, 4), method="bounded").x)
