"""A learnt linear model: applying it, and keeping it in a NumPy archive that holds numbers and JSON only."""

import json
import zipfile
import zlib
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from functools import lru_cache
from itertools import chain, repeat
from pathlib import Path

import numpy as np

from corpus_tools.errors import SetupError
from corpus_tools.files import replacing
from corpus_tools.tagging import features
from corpus_tools.tagging.answers import Choice
from corpus_tools.tagging.features import Features, FeatureSet
from corpus_tools.tagging.network import COMMON, Network, network_inputs

_AT_ONCE = 500


@dataclass(frozen=True)
class Head:
    """The columns of the weights that answer one layer."""

    layer: str
    labels: list[str]
    multiple: bool
    may_be_empty: bool
    """Whether some training example had no label. If none did, the likeliest label is always given."""

    def probabilities(self, scores: np.ndarray) -> np.ndarray:
        if self.multiple:
            return (1 + np.tanh(scores / 2)) / 2
        odds = np.exp(scores - scores.max(axis=1, keepdims=True))
        return odds / odds.sum(axis=1, keepdims=True)

    def choose(self, scores: np.ndarray) -> list[Choice]:
        probabilities = self.probabilities(scores)
        chosen = probabilities > 0.5
        if not self.may_be_empty:
            chosen[np.arange(len(chosen)), probabilities.argmax(axis=1)] = True
        choices: list[dict[str, float | None]] = [{} for _ in range(len(chosen))]
        for (row, column), p in zip(np.argwhere(chosen).tolist(), probabilities[chosen].tolist(), strict=True):
            choices[row][self.labels[column]] = round(p, 3)
        return list(choices)


@dataclass(frozen=True)
class LinearModel:
    """``weights[0]`` reads talk without punctuation and ``weights[1]`` talk with it.

    Each has a row for each feature and a last row for the intercept, and a column for each label of each head.
    """

    language: str
    codebook: str
    """The fingerprint of the codebook that it learnt."""
    heads: list[Head]
    word_classes: dict[str, str]
    vocabulary: dict[str, int]
    weights: np.ndarray
    feature_set: FeatureSet
    networks: dict[str, list[Network]] = field(default_factory=dict)
    """For a layer that had many examples, a network for each of the two sets of weights."""

    def predict(self, speakers: Sequence[str], texts: Sequence[str]) -> dict[str, list[Choice]]:
        """For each layer, the labels of each utterance of one dialogue."""
        classes = tuple(self.word_classes.items())
        described, punctuated = _describe(tuple(speakers), tuple(texts), classes, self.feature_set)
        scores = np.empty((len(texts), self.weights.shape[2]), np.float32)
        common = np.zeros((len(texts), min(COMMON, len(self.vocabulary)) if self.networks else 0))
        for start in range(0, len(texts), _AT_ONCE):
            some = slice(start, start + _AT_ONCE)
            scores[some] = self._scores(described[some], np.array(punctuated[some], int), common[some])
        edges = np.cumsum([len(head.labels) for head in self.heads])[:-1]
        choices = {}
        for head, part in zip(self.heads, np.split(scores, edges, axis=1), strict=True):
            if texts and head.layer in self.networks:
                inputs = network_inputs(head.probabilities(part), common, speakers)
                bare, written = (network.correction(inputs) for network in self.networks[head.layer])
                part += np.where(np.array(punctuated)[:, None], written, bare)
            choices[head.layer] = head.choose(part)
        return choices

    def _scores(self, described: list[Features], views: np.ndarray, common: np.ndarray) -> np.ndarray:
        """Also fills ``common`` with the values of the commonest features. Every utterance has some feature."""
        sizes = [len(found) for found in described]
        owner = np.repeat(np.arange(len(sizes)), sizes)
        rows = np.fromiter(map(self.vocabulary.get, chain.from_iterable(described), repeat(-1)), int)
        values = np.fromiter(chain.from_iterable(found.values() for found in described), np.float32) * (rows >= 0)
        kept = (rows >= 0) & (rows < common.shape[1])
        common[owner[kept], rows[kept]] = values[kept]
        terms = self.weights[views[owner], rows] * values[:, None]
        return np.add.reduceat(terms, np.cumsum([0, *sizes[:-1]])) + self.weights[views, -1]


@lru_cache(maxsize=1)
def _describe(
    speakers: tuple[str, ...],
    texts: tuple[str, ...],
    word_classes: tuple[tuple[str, str], ...],
    feature_set: FeatureSet,
) -> tuple[list[Features], list[bool]]:
    """Finding features is most of the work, and each scheme's model is given the same dialogue in turn."""
    punctuated = features.punctuates(speakers, texts)
    return features.dialogue_features(speakers, texts, dict(word_classes), punctuated, feature_set), punctuated


def save_model(model: LinearModel, path: Path) -> None:
    about = {
        "features": features.VERSION,
        "feature_set": model.feature_set,
        "language": model.language,
        "codebook": model.codebook,
        "heads": [asdict(head) for head in model.heads],
        "word_classes": model.word_classes,
        "vocabulary": list(model.vocabulary),
    }
    arrays = {"weights": model.weights.astype(np.float16)}
    for index, head in enumerate(model.heads):
        for view, network in enumerate(model.networks.get(head.layer, [])):
            arrays |= {f"{name}_{index}_{view}": values for name, values in vars(network).items()}
    with replacing(path) as draft:
        text = np.frombuffer(json.dumps(about).encode(), np.uint8)
        np.savez_compressed(draft, about=text, **arrays)  # type: ignore[arg-type]


def load_model(path: Path) -> LinearModel:
    try:
        with path.open("rb") as file, np.load(file, allow_pickle=False) as archive:
            arrays = dict(archive)
        about, weights = json.loads(arrays["about"].tobytes()), arrays["weights"].astype(np.float32)
        if about["features"] != features.VERSION:
            raise SetupError("Another version of corpus-tools learnt this model.", "Learn it again.", path)
        vocabulary = {name: index for index, name in enumerate(about["vocabulary"])}
        heads = [Head(**head) for head in about["heads"]]
        networks = {
            head.layer: [
                Network(*(arrays[f"{name}_{index}_{view}"] for name in ("hidden", "bias", "output"))) for view in (0, 1)
            ]
            for index, head in enumerate(heads)
            if f"hidden_{index}_0" in arrays
        }
        language, codebook, classes = about["language"], about["codebook"], about["word_classes"]
        return LinearModel(language, codebook, heads, classes, vocabulary, weights, about["feature_set"], networks)
    except (OSError, EOFError, ValueError, KeyError, TypeError, zipfile.BadZipFile, zlib.error) as error:
        raise SetupError(f"This is not a tagger's model ({error}).", "Install or learn it again.", path) from error
