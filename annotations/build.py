"""Learn the built-in taggers again, into annotations/builtin/.

    python annotations/build.py MSDC_TRAIN

MSDC_TRAIN is TRAIN_307_bert_reformat.json (plain or gzipped) of the Minecraft Structured Dialogue Corpus.
"""

import argparse
import gzip
import json
import re
import tomllib
from functools import partial
from pathlib import Path

import numpy as np
from scipy import sparse
from sklearn.linear_model import LogisticRegression

from corpus_tools.tagging.codebook import load_codebook
from corpus_tools.tagging.descent import NEVER
from corpus_tools.tagging.features import english_word_classes
from corpus_tools.tagging.learn import Dialogue, describe, learn
from corpus_tools.tagging.model import Head, LinearModel, save_model
from corpus_tools.text import words

HERE = Path(__file__).resolve().parent

_NOT_TALK = re.compile(r"(place|pick) \w+ -?\d+ -?\d+ -?\d+|Mission has started")
_OPEN = re.compile(
    r"^(sorry |wait |um )?(what|huh|pardon)$|(n't|not|dont) (quite |sure i )?(understand|follow)|confused"
)
_SPECIFIC = re.compile(r"\b(what|what's|which|where|how|who)\b|^(colou?rs?|direction)$")


def own_examples(weight: float = 1.0) -> list[Dialogue]:
    """The dialogues in examples/. A blank line ends a dialogue, and a line reads ``A: text | codes``.

    Each file is one kind of talk and is held out whole, so that confidence allows for talk of another kind.
    """
    key = tomllib.loads((HERE / "examples" / "codes.toml").read_text(encoding="utf-8"))
    meaning = {code: (layer, label) for layer, codes in key["codes"].items() for code, label in codes.items()}

    def decode(codes: str, line: str) -> dict[str, list[str]]:
        labels: dict[str, list[str]] = {}
        for code in " ".join(key["short"].get(code, code) for code in codes.split()).split():
            layer, label = meaning[code]
            labels.setdefault(layer, []).append(label)
        labels = {layer: [label] for layer, label in key["defaults"].items()} | labels
        if missing := key["codes"].keys() - labels.keys():
            raise ValueError(f"No code for {', '.join(missing)} in: {line}")
        return labels

    dialogues = []
    for path in sorted((HERE / "examples").glob("*.txt")):
        for block in path.read_text(encoding="utf-8").split("\n\n"):
            lines = [line for line in block.splitlines() if not line.startswith("#")]
            if lines:
                talk, codes = zip(*(line.rsplit(" | ", 1) for line in lines), strict=True)
                speakers, texts = zip(*(said.split(": ", 1) for said in talk), strict=True)
                labels = list(map(decode, codes, lines))
                dialogues.append(Dialogue(path.stem, speakers, texts, labels, weight))
    return dialogues


def minecraft(path: Path) -> list[Dialogue]:
    """The corpus's chat, without its actions. It does not say which kind a request is, so its words decide that."""
    data = path.read_bytes()
    dialogues = []
    for game in json.loads(gzip.decompress(data) if path.suffix == ".gz" else data):
        units = {i: unit for i, unit in enumerate(game["edus"]) if not _NOT_TALK.match(unit["text"])}
        units = {i: unit for i, unit in units.items() if unit["text"].strip()}
        kinds = {r["y"]: "action_check" for r in game["relations"] if r["type"] == "Confirmation_question"}
        for relation in game["relations"]:
            if relation["type"] == "Clarification_question":
                kinds[relation["y"]] = _kind(" ".join(words(game["edus"][relation["y"]]["text"])))
        speakers, texts = ([unit[field] for unit in units.values()] for field in ("speaker", "text"))
        dialogues.append(Dialogue(game["id"], speakers, texts, [{"request": [kinds.get(i, "none")]} for i in units]))
    return dialogues


def _kind(request: str) -> str:
    return "open" if _OPEN.search(request) else "specific" if _SPECIFIC.search(request) else "candidate"


def exactly(c: float, head: Head, features: sparse.csr_matrix, truth: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Logistic regression to convergence, with the inverse penalty ``c``. On few examples it beats early stopping."""
    fitted = np.zeros((features.shape[1] + 1, truth.shape[1]))
    fitted[-1] = np.where(truth.all(axis=0), -NEVER, NEVER)
    varied = np.flatnonzero(truth.any(axis=0) & ~truth.all(axis=0))

    def regress(target: np.ndarray) -> np.ndarray:
        model = LogisticRegression(C=c, max_iter=1000).fit(features.astype(float), target, weights)
        return np.vstack([model.coef_.T, model.intercept_])

    if head.multiple:
        for column in varied:
            fitted[:, [column]] = regress(truth[:, column])
    elif len(varied):
        found = regress(truth.argmax(axis=1))
        fitted[:, varied] = np.hstack([-found, found]) / 2 if len(varied) == 2 else found
    return fitted


def acts_model() -> LinearModel:
    return learn(
        describe(own_examples(), english_word_classes()), load_codebook("acts"), "en", solve=partial(exactly, 3.0)
    )


def clarification_model(msdc_train: Path) -> LinearModel:
    dialogues = own_examples(weight=5.0) + minecraft(msdc_train)
    return learn(
        describe(dialogues, english_word_classes()), load_codebook("clarification"), "en", solve=partial(exactly, 1.0)
    )


def frame_examples() -> list[Dialogue]:
    """Each utterance in examples/frames.toml as a dialogue of its own."""
    frames = tomllib.loads((HERE / "examples" / "frames.toml").read_text(encoding="utf-8"))
    return [Dialogue(text, ["A"], [text], [{"frame": [frame]}]) for frame, texts in frames.items() for text in texts]


def perspective_model() -> LinearModel:
    return learn(
        describe(frame_examples(), {}, "spatial"), load_codebook("perspective"), "en", solve=partial(exactly, 3.0)
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("msdc_train", type=Path)
    arguments = parser.parse_args()
    save_model(perspective_model(), HERE / "builtin" / "perspective.npz")
    save_model(acts_model(), HERE / "builtin" / "acts.npz")
    save_model(clarification_model(arguments.msdc_train), HERE / "builtin" / "clarification.npz")
