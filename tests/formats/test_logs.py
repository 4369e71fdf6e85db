import datetime as dt

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from corpus_tools.errors import CorpusToolsError
from corpus_tools.formats.logs import read_log
from corpus_tools.formats.settings import TableMapping
from corpus_tools.formats.ticks import intervals
from corpus_tools.store.schema import conform


@pytest.fixture
def log(tmp_path):
    """log("events", text, **mapping) gives the rows as lists, with None for null, and the warnings as text."""

    def read(table, content, name="log.csv", **mapping):
        (tmp_path / name).write_text(content, encoding="utf-8")
        rows, warnings = read_log(table, tmp_path / name, TableMapping(**mapping))
        stored = conform(table, "s", rows).drop_columns("session_id").to_pylist()
        return [list(row.values()) for row in stored], "\n".join(map(str, warnings))

    return read


def test_events_are_sorted_and_keep_their_own_columns(log):
    content = "Player,Event,Target,Time,End,score,code\nblue,carry,cube,5,7,2,007\n,open,door,1,,,008\n"
    assert log("events", content) == (
        [[None, "open", "door", 1, 1, None, "008"], ["blue", "carry", "cube", 5, 7, 2, "007"]],
        "",
    )


def test_a_mapping_names_columns_speakers_and_the_clock(log):
    mapping = {"columns": {"actor": "Wer", "action": "was", "start": "wann"}, "speakers": {"P1": "blue"}}
    rows, _ = log("events", "Wer;Was;Wann\nP1;jump;160\n", tick_rate=60, origin=100, offset=0.5, **mapping)
    assert rows == [["blue", "jump", None, 1.5, 1.5]]


@pytest.mark.parametrize(
    ("times", "mapping"),
    [
        (("2024-05-31 23:59:59", "2024-06-01T00:00:01.5"), {"origin": "first", "offset": 1}),
        (("2024-05-31T16:00:01+02:00", "2024-05-31T14:00:03.5Z"), {"origin": dt.datetime(2024, 5, 31, 14)}),
        (("14:00:01", "14:00:03.5"), {"origin": dt.time(14)}),
        ((1717164001000, 1717164003500), {"time_unit": "ms", "origin": "2024-05-31 14:00:00"}),
        ((1717164001000, 1717164003500), {"time_unit": "ms", "origin": 1717164000000}),
    ],
)
def test_dates_count_from_the_origin(log, times, mapping):
    rows, _ = log("events", "action,time\na,{}\nb,{}\n".format(*times), **mapping)
    assert [row[3] for row in rows] == [1, 3.5]


def test_nested_poses(log):
    line = '{"t": 0.5, "player": "blue", "position": {"x": 1, "y": 2, "z": 3}, "yaw": 90}\n'
    assert log("poses", line, "poses.jsonl") == ([["blue", 0.5, 1, 2, 3, 90, None]], "")


def test_parquet_durations_are_seconds(tmp_path):
    pd.DataFrame({"action": ["jump"], "time": pd.to_timedelta([1500], "ms")}).to_parquet(tmp_path / "e.parquet")
    assert read_log("events", tmp_path / "e.parquet")[0]["start"].tolist() == [1.5]


def test_objects_need_no_times(log):
    assert log("objects", "id,type,size_x\nc1,cube,36\n")[0] == [["c1", "cube", None, 36, None, None, None, None]]


def test_trials_and_subtasks(log):
    rows, _ = log("segments", "kind,target,describer,start,duration,correct\nTrial,star,A,1,2,yes\ntrial,moon,B,3,2,\n")
    assert rows == [["trial", None, 1, 3, "star", "A", 1], ["trial", None, 3, 5, "moon", "B", None]]
    rows, warnings = log("segments", "name,start,end\nbridge,0,9\n")
    assert rows[0][:2] == ["subtask", "bridge"]
    assert "each segment is a subtask" in warnings


def test_a_false_tick_or_a_gap_ends_an_interval(log):
    ticks = {0: 1, 1: 1, 2: 0, 3: 1, 4: 1, 6: 1, 7: 1}
    content = "tick,viewer,target,visible\n" + "".join(f"{tick},blue,cube,{flag}\n" for tick, flag in ticks.items())
    rows, warnings = log("visibility", content, tick_rate=10)
    assert [row[2:4] for row in rows] == [[0, 0.1], [0.3, 0.4], [0.6, 0.7]]
    assert "line 7: The ticks are usually 0.1 s apart. Gaps that were not bridged: 1" in warnings
    assert [row[2:4] for row in log("visibility", content, tick_rate=10, max_gap=0.2)[0]] == [[0, 0.1], [0.3, 0.7]]


def test_each_viewer_has_ticks_of_their_own(log):
    content = "time,viewer,cube\n0,blue,1\n0.01,orange,1\n1,blue,1\n1.01,orange,1\n"
    assert log("visibility", content, flags=["cube"]) == (
        [["blue", "cube", 0, 1, "log"], ["orange", "cube", 0.01, 1.01, "log"]],
        "",
    )


def test_flag_columns_by_mapping_or_by_name(log):
    content = "time,blue_sees_cube,orange_sees_blue\n0,TRUE,FALSE\n1,TRUE,TRUE\n"
    expected = [["blue", "cube", 0, 1, "log"], ["orange", "blue", 1, 1, "log"]]
    rows, warnings = log("visibility", content)
    assert rows == expected
    assert "read as flags" in warnings
    flags = {"blue_sees_cube": "cube", "orange_sees_blue": {"viewer": "orange", "target": "blue"}}
    assert log("visibility", content, flags=flags, values={"viewer": "blue"}) == (expected, "")


def test_flags_as_events_and_segments(log):
    content = "time,player,holding\n0,blue,0\n1,blue,1\n2,blue,1\n"
    assert log("events", content, flags={"holding": {"action": "hold", "object": "cube"}})[0] == [
        ["blue", "hold", "cube", 1, 2]
    ]
    assert log("segments", content, flags=["holding"])[0][0][:4] == ["subtask", "holding", 1, 2]


def test_intervals_that_say_false_are_not_visibility(log):
    content = "viewer,target,start,end,visible\nblue,cube,0,2,no\nblue,cube,2,3,yes\n"
    assert log("visibility", content)[0] == [["blue", "cube", 2, 3, "log"]]


def test_a_log_with_no_rows_is_a_warning(log):
    for table, header in {"events": "action,time", "visibility": "time,viewer,target,visible"}.items():
        rows, warnings = log(table, header)
        assert rows == []
        assert "no rows" in warnings


def test_every_fault_is_raised_at_once(log):
    with pytest.raises(CorpusToolsError) as raised:
        log("events", "action,start,end\n,1,2\njump,soon,2\njump,3,2\njump,NA,2\n")
    assert sorted(problem.place for problem in raised.value.problems) == ["line 2", "line 3", "line 4", "line 5"]


@pytest.mark.parametrize(
    ("table", "content", "mapping", "expected"),
    [
        ("events", "action,tick\na,1", {}, "Set 'tick_rate'"),
        ("events", "action,time\na,2024-05-31 14:00:00", {}, "Set 'origin'"),
        ("events", "action,time\na,01/02/2024 14:00", {"origin": "first"}, "year first"),
        ("events", "action,time\na,45443.5", {"time_unit": "date"}, "is not a time"),
        ("events", "action,time\na,1", {"origin": "noon"}, "origin 'noon' is not a time"),
        ("events", "action,time\na,1", {"columns": {"actor": "Wer"}}, "column 'Wer', which is not here"),
        ("events", "action,time,Wer\na,1,b", {"columns": {"Wer": "actor"}}, "our name first"),
        ("events", "action,time,session\na,1,x\na,1,y", {}, "several sessions"),
        ("events", "action,time\n" + "a,x\n" * 25, {}, "from line 22: 5 more rows"),
        ("visibility", "time,viewer,target,visible\n0,a,b,maybe", {}, "line 2: 'maybe' in 'visible' is neither"),
        ("visibility", "time,cube\n0,1", {"flags": ["cube"]}, "no 'viewer' column"),
        ("segments", "kind,start,end\ntrial,1,", {}, "line 2: 'end' has no value"),
    ],
)
def test_faults(log, table, content, mapping, expected):
    with pytest.raises(CorpusToolsError, match=expected):
        log(table, content, **mapping)


@given(st.dictionaries(st.integers(0, 20), st.booleans(), min_size=1))
def test_intervals_cover_the_true_ticks_and_no_others(ticks):
    keys = pd.DataFrame({"target": ["cube"] * len(ticks)})
    rows = intervals(keys, pd.Series(list(ticks)), pd.Series(list(ticks.values())), 1.5)
    covered = [tick for row in rows.itertuples() for tick in range(row.start, row.end + 1)]
    assert covered == sorted(tick for tick, true in ticks.items() if true)
    assert not set(rows["end"] + 1) & set(rows["start"])


def test_names_that_differ_only_in_case_are_pointed_out(log):
    content = "actor,action,time\nblue,jump,1\nBlue,jump,2\n"
    assert "different names: Blue, blue" in log("events", content)[1]
    assert log("events", content, speakers={"Blue": "blue"})[1] == ""
