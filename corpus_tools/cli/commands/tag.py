from typing import Annotated

import typer

from corpus_tools.cli.app import CorpusArgument, PipelineOption, SetOption, app


@app.command()
def tag(
    corpus: CorpusArgument,
    scheme: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME|FILE", help="A codebook. May be repeated. By default the three that ship."),
    ] = None,
    tagger: Annotated[
        str | None,
        typer.Option(metavar="builtin|llm", help="By default builtin. llm needs llm.base_url and llm.model."),
    ] = None,
    pipeline: PipelineOption = "default",
    settings: SetOption = None,
) -> None:
    """Label utterances with dialogue acts, clarification requests or your own codebook."""
    from corpus_tools.cli.console import finish, progress_bars, say
    from corpus_tools.pipeline import tag as stage
    from corpus_tools.pipeline.settings import parse_overrides

    with progress_bars() as progress:
        outcomes = stage.tag(
            corpus,
            schemes=scheme or None,
            tagger=tagger,
            pipeline=pipeline,
            settings=parse_overrides(settings),
            progress=progress,
        )
    if not outcomes:
        say("There is nothing to tag: no session has utterances, or no scheme is named.")
    finish(outcomes, corpus)
