import sys
from typing import Annotated

import typer

from corpus_tools.cli.app import CorpusArgument, app

_SHOWN = 200


@app.command()
def sql(
    corpus: CorpusArgument,
    query: Annotated[str, typer.Argument(help="A DuckDB query. Tables and analyses go by their names.")],
    csv: Annotated[bool, typer.Option("--csv", help="Print every row, as CSV.")] = False,
) -> None:
    """Run an SQL query over the corpus."""
    from corpus_tools.cli.console import say, show_table
    from corpus_tools.spreadsheet import spreadsheet_safe
    from corpus_tools.store.corpus import Corpus

    rows = Corpus.open(corpus).sql(query)
    if csv:
        spreadsheet_safe(rows).to_csv(sys.stdout, index=False, lineterminator="\n")
        return
    show_table(rows.head(_SHOWN))
    if len(rows) > _SHOWN:
        say(f"The first {_SHOWN} of {len(rows):,} rows. Add --csv for all of them.")
