"""The frames that the perspective analysis counts, against the coders' labels of the tabletop instructions."""

from collections.abc import Iterator
from pathlib import Path

import corpus_tools
from benchmarks.tagging import frame_scores, tabletop


def rows(data: Path, scratch: Path) -> Iterator[tuple[str, str, str]]:
    written, corpus = tabletop(data), scratch / "corpus"
    written[["session", "speaker", "text"]].assign(row=written.index).to_csv(scratch / "tabletop.csv", index=False)
    corpus_tools.import_files([scratch / "tabletop.csv"], corpus)
    corpus_tools.tag(corpus, schemes="perspective")
    corpus_tools.analyze(corpus, ["perspective"])
    query = 'select "row"::integer as "row", frame from frames join utterances using (utterance_id)'
    frames = corpus_tools.Corpus.open(corpus).sql(query).set_index("row")["frame"].reindex(written.index).fillna("")
    scores = frame_scores(written, {"frame": [{frame: float("nan")} for frame in frames]})
    unread = f"Tabletop kappa, {(~written['read']).sum():,} instructions by writers not read in making the tagger"
    yield unread, f"{scores['kappa']:.2f}", "target 0.82; three patterns 0.74; people 0.85"
    yield f"The same over all {len(written):,} instructions", f"{scores['kappa over all writers']:.2f}", ""
