import pytest

from corpus_tools.pipeline.check import check
from tests.studies import write_study


class Found:
    """What ``check`` says of a study, in forms that are easy to compare."""

    def __init__(self, checked):
        self.checked = checked
        self.rows = checked.files.astype(object).where(checked.files.notna(), None).to_dict("records")
        # These recordings are too short to sync. That warning is tested in tests/sync.
        self.problems = [problem for problem in checked.problems if "cannot be synced" not in problem.message]
        self.errors = [str(problem) for problem in self.problems if problem.severity == "error"]
        self.warnings = [str(problem) for problem in self.problems if problem.severity == "warning"]

    def used(self, *columns):
        columns = columns or ("file", "role", "speaker")
        return [tuple(row[name] for name in columns) for row in self.rows if row["role"] != "unused"]


@pytest.fixture
def study(tmp_path):
    """study({path: content}) adds files to a study and checks it."""
    return lambda files, **options: Found(check(write_study(tmp_path / "study", files), **options))


@pytest.fixture
def session(study):
    """The same, with paths inside the one session s1."""
    return lambda files, **options: study({f"s1/{name}": content for name, content in files.items()}, **options)
