"""Score a tagger against public labels, and time it, through the tag stage.

    python benchmarks/tagging.py DATA [--tagger llm --set llm.base_url=URL --set llm.model=NAME]

DATA holds portal/, dialogue/minecraft-msdc/ and dialogue/maptask/, as docs/tagging.md describes.
"""

import argparse
import gzip
import json
import os
import re
import subprocess
import sys
import tarfile
import tempfile
import time
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pandas as pd

from corpus_tools import Corpus
from corpus_tools.pipeline.settings import parse_overrides
from corpus_tools.pipeline.tag import tag
from corpus_tools.store.commit import Recipe
from corpus_tools.store.ids import identify_utterances
from corpus_tools.store.writer import writing

LAYERS = ["communicative_status", "information_level", "uncertainty", "utterance_type", "discursive_act"]
REQUESTS = {"open", "specific", "candidate"}


def portal(data: Path, excerpt: int) -> pd.DataFrame:
    rows = pd.read_csv(data / "portal" / f"excerpt_{excerpt}.csv", keep_default_na=False)
    return rows.assign(session=rows["session"].astype(str) + rows["level"], text=rows["utterance"])


def minecraft(data: Path) -> pd.DataFrame:
    """The validation games' chat, without the actions and the automatic first line."""
    games = json.loads(gzip.decompress((data / "dialogue/minecraft-msdc/VAL_100_bert_reformat.json.gz").read_bytes()))
    rows = []
    for game in games:
        asked = {relation["y"] for relation in game["relations"] if relation["type"] == "Clarification_question"}
        rows += [{"session": game["id"], **unit, "request": i in asked} for i, unit in enumerate(game["edus"])]
    frame = pd.DataFrame(rows)
    return frame[~frame["text"].str.match(r"(?:place|pick) \w+ -?\d+ -?\d+ -?\d+|Mission has started")]


def map_task(data: Path, part: str = "val") -> pd.DataFrame:
    rows = []
    with tarfile.open(data / "dialogue" / "maptask" / f"{part}.tar.xz") as archive:
        for member in archive:
            if file := archive.extractfile(member):
                rows += [(member.name, *line.split("|")) for line in file.read().decode().splitlines()]
    return pd.DataFrame(rows, columns=["session", "speaker", "text", "move"])


def bare(rows: pd.DataFrame) -> pd.DataFrame:
    """Without case and punctuation, apostrophes included."""
    return rows.assign(text=[re.sub(r"[^\w\s]", " ", re.sub("['’]", "", text.lower())) for text in rows["text"]])


def write_corpus(rows: pd.DataFrame, corpus: Path) -> pd.Series:
    """Returns each row's utterance id."""
    ids = []
    with writing(corpus) as writer:
        for name, lines in rows.groupby("session"):
            utterances = identify_utterances(name, lines[["speaker", "text"]].assign(start=None, end=None))
            session = pd.DataFrame([{"dyad_id": name, "language": "en"}])
            writer.commit(name, "import", Recipe("import"), {"sessions": session, "utterances": utterances})
            ids.append(utterances["utterance_id"])
    return pd.concat(ids).loc[rows.index]


def tagged(rows: pd.DataFrame, scheme: str, **options: Any) -> dict[str, list[set[str]]]:
    """For each layer, the labels of each row. A row that the tagger failed on has none."""
    with tempfile.TemporaryDirectory() as folder:
        ids = write_corpus(rows, Path(folder))
        for problem in {p for outcome in tag(folder, schemes=scheme, **options) for p in outcome.problems}:
            print(problem, file=sys.stderr)
        labels = Corpus.open(folder).labels.dropna(subset="label")
    if labels.empty:
        sys.exit("Nothing was tagged.")
    given = labels.groupby(["layer", "utterance_id"])["label"].agg(set).to_dict()
    return {layer: [given.get((layer, each), set()) for each in ids] for layer in set(labels["layer"])}


def f1(pairs: Iterable[tuple[set, set]]) -> float:
    """Micro-F1 over pairs of true and given labels."""
    counts = [(2 * len(true & given), len(true) + len(given)) for true, given in pairs]
    return sum(hits for hits, _ in counts) / sum(size for _, size in counts)


def acts_scores(rows: pd.DataFrame, given: dict[str, list[set[str]]]) -> dict[str, float]:
    """Cells without a label are left out."""
    scores = {
        layer: f1((set(cell.split(", ")), got) for cell, got in zip(rows[layer], given[layer], strict=True) if cell)
        for layer in LAYERS
    }
    return {"mean": sum(scores.values()) / len(scores), **scores}


def request_scores(true: pd.Series, given: list[set[str]], scored: pd.Series | None = None) -> dict[str, float]:
    found = pd.Series([bool(labels & REQUESTS) for labels in given], true.index)
    if scored is not None:
        true, found = true[scored], found[scored]
    hits = (true & found).sum()
    return {"F1": 2 * hits / (true.sum() + found.sum()), "precision": hits / found.sum(), "recall": hits / true.sum()}


def speed(rows: pd.DataFrame) -> dict[str, float]:
    """Seconds for the whole command on 25,000 utterances in 150 sessions, both schemes, publishing included."""
    many = rows.sample(25_000, replace=True, random_state=0, ignore_index=True)
    with tempfile.TemporaryDirectory() as folder:
        write_corpus(many.assign(session=(many.index % 150).astype(str)), Path(folder))
        start, before = time.perf_counter(), os.times()
        subprocess.run([sys.executable, "-m", "corpus_tools", "tag", folder], check=True, capture_output=True)
        after = os.times()
        used = after.children_user + after.children_system - before.children_user - before.children_system
        return {"seconds": time.perf_counter() - start, "processor seconds": used}


def show(name: str, scores: dict[str, float]) -> None:
    print(f"{name}: " + ", ".join(f"{measure} {value:.3f}" for measure, value in scores.items()), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--tagger", default="builtin")
    parser.add_argument("--set", action="append")
    arguments = parser.parse_args()
    options = {"tagger": arguments.tagger, "settings": parse_overrides(arguments.set)}
    talk, chat, routes = portal(arguments.data, 2), minecraft(arguments.data), map_task(arguments.data)
    for name, change in (("as written", lambda rows: rows), ("no punctuation or case", bare)):
        show(f"Portal acts, {name}", acts_scores(talk, tagged(change(talk), "acts", **options)))
        given = tagged(change(chat), "clarification", **options)["request"]
        show(f"Minecraft clarification questions, {name}", request_scores(chat["request"], given))
    given, checks = tagged(routes, "clarification", **options)["request"], routes["move"] == "check"
    other_questions = routes["move"].isin(["query_yn", "query_w", "align"])
    show("Map Task checks, other questions left out", request_scores(checks, given, ~other_questions))
    show("Map Task checks, all moves", request_scores(checks, given))
    if arguments.tagger == "builtin":
        show("25,000 utterances", speed(talk))


if __name__ == "__main__":
    main()
