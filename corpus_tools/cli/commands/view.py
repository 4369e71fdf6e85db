import importlib
import importlib.util
import sys
from types import ModuleType
from typing import Annotated

import typer

from corpus_tools.cli.app import CorpusArgument, app


@app.command()
def view(
    corpus: CorpusArgument,
    port: Annotated[
        int | None, typer.Option(min=1, max=65535, metavar="N", help="By default, the first free port from 8501.")
    ] = None,
    no_browser: Annotated[bool, typer.Option("--no-browser", help="Only print the address.")] = False,
) -> None:
    """Browse the corpus in a web browser, on this computer only."""
    import threading
    import webbrowser

    from corpus_tools.cli.console import say
    from corpus_tools.store.corpus import Corpus

    def ready(address: str) -> None:
        say(f"The viewer is at {address}\nPress Ctrl-C to stop it.")
        if not no_browser:
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()

    opened = Corpus.open(corpus)
    _server().serve(opened, port, ready)


def _server() -> ModuleType:
    """The viewer's folder is not on the import path, so it is loaded from where it lies, under a name of our own."""
    from corpus_tools.resources import bundled

    spec = importlib.util.spec_from_file_location("corpus_tools_viewer", bundled("viewer") / "__init__.py")
    assert spec is not None
    assert spec.loader is not None
    sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules[spec.name])
    return importlib.import_module(f"{spec.name}.server")
