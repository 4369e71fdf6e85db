"""Clarification requests in the Minecraft games and the Map Task: finding them, and finding their trouble sources.

The rules for trouble sources were chosen on the Minecraft training games. The validation games are scored here.
"""

import gzip
import json
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

import corpus_tools
from benchmarks import tagging
from corpus_tools import Corpus

Rows = Iterator[tuple[str, str, str]]


def rows(data: Path, scratch: Path) -> Rows:
    yield from trouble_sources(data, scratch)
    games, routes = tagging.minecraft(data), tagging.moves(data, "maptask", "val")
    checks = [
        ("Minecraft clarification questions, built-in tagger, F1", games, tagging.request_scores, "0.80"),
        ("the same without punctuation and case", tagging.bare(games), tagging.request_scores, "0.68"),
        ("Map Task checks, other questions left out, F1", routes, tagging.check_scores, "0.50"),
    ]
    for number, (check, talk, score, target) in enumerate(checks):
        corpus = scratch / str(number)
        scores = score(talk, tagging.tagged(corpus, tagging.write_corpus(talk, corpus), "clarification"))
        yield check, f"{scores['F1']:.3f} (recall {scores['recall']:.2f})", target


def trouble_sources(data: Path, scratch: Path) -> Rows:
    """With the linguists' own questions as the requests. A source that is an action counts as missed."""
    games = json.loads(gzip.decompress((data / "dialogue/minecraft-msdc/VAL_100_bert_reformat.json.gz").read_bytes()))
    links, first = [], 0
    for game in games:
        asked = [relation for relation in game["relations"] if relation["type"] == "Clarification_question"]
        links += [(first + relation["y"], first + relation["x"]) for relation in asked]
        first += len(game["edus"])
    true = pd.DataFrame(links, columns=["unit", "source"])
    talk = tagging.minecraft(data).reset_index(names="unit")
    labels = talk.pop("request").map({True: "specific", False: "none"})
    talk.assign(**{"clarification.request": labels}).to_csv(scratch / "games.csv", index=False)
    corpus_tools.import_files([scratch / "games.csv"], scratch / "games")
    corpus_tools.analyze(scratch / "games", ["clarifications"])
    corpus = Corpus.open(scratch / "games")
    units, found = corpus.utterances.set_index("utterance_id")["unit"].astype(int), corpus.clarifications
    ours = found.assign(unit=found["utterance_id"].map(units), ours=found["source_id"].map(units))
    opens = talk["speaker"] != talk.groupby("session")["speaker"].shift()
    turn = opens.cumsum()
    last = talk.groupby("session")["unit"].shift().groupby(turn).transform(lambda before: before.iloc[0])
    scored = true.merge(ours, on="unit", how="left").merge(talk[["unit"]].assign(last=last), how="left")
    right, plain = scored["ours"] == scored["source"], scored["last"] == scored["source"]
    stated = f"{right.mean():.1%} ({right.sum()} of {len(scored)})"
    yield "Minecraft trouble sources", stated, f"{plain.mean():.1%} ({plain.sum()}) for the partner's last unit"
    back = scored["ours"] < scored["last"]
    yield (
        "right where ours is further back",
        f"{right[back].sum()} of {back.sum()}",
        f"{plain[back].sum()} for the last",
    )
