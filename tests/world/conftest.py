import pytest

from corpus_tools import Corpus, align
from tests.corpora import add_session


@pytest.fixture
def aligned(tmp_path):
    """aligned(lines, settings, **tables) gives the corpus, its context as plain rows, and the problems as text."""

    def build(lines, settings=None, **tables):
        tables.setdefault("participants", [{"speaker": name, "player": True} for name in ("blue", "orange")])
        add_session(tmp_path / "corpus", "s", lines, **tables)
        outcomes = align(tmp_path / "corpus", settings=settings)
        corpus = Corpus.open(tmp_path / "corpus")
        context = corpus.context.astype(object)
        rows = context.where(context.notna(), None).to_dict("records")
        plain = [{name: v.tolist() if hasattr(v, "tolist") else v for name, v in row.items()} for row in rows]
        return corpus, plain, " ".join(str(problem) for outcome in outcomes for problem in outcome.problems)

    return build
