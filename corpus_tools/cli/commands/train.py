from pathlib import Path
from typing import Annotated

import typer

from corpus_tools.cli.app import CorpusArgument, app


@app.command()
def train(
    corpus: CorpusArgument,
    scheme: Annotated[str, typer.Option(metavar="NAME|FILE", help="The codebook.")],
    annotator: Annotated[
        str,
        typer.Option(
            "--from",
            metavar="ANNOTATOR",
            help="Whose labels: imported, llm:MODEL, human:NAME, or human for all people.",
        ),
    ],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="FOLDER", help="Where to keep the tagger.")],
) -> None:
    """Learn a tagger from labels, and score it on held-out dyads."""
    from corpus_tools.cli.console import progress_bars, say, show_problems, show_table
    from corpus_tools.pipeline import train as stage

    with progress_bars() as progress:
        trained = stage.train(corpus, output, scheme=scheme, annotator=annotator, progress=progress)
    show_problems(trained.problems)
    if not trained.scores.empty:
        say(f"Against the labels by {annotator}, on dyads that were held out:")
        for table in (trained.label_scores, trained.scores):
            say("")
            show_table(table.round(3))
    say(f"\nThe tagger is in {output}. Give that folder to 'corpus-tools tag' as --tagger.")
