import random

import pandas as pd
import pytest

from corpus_tools import Corpus
from corpus_tools.analysis.inputs import load_inputs
from corpus_tools.analysis.measures.conventions.expressions import read
from corpus_tools.analysis.measures.conventions.trials import repetitions
from corpus_tools.analysis.result import NotApplicable
from tests.analysis.studies import PAUSE, add_dialogue, computed
from tests.corpora import add_session


def naming(name):
    """A introduces the name, B echoes it and later takes it up, and A uses it again. Both also say "portal"."""
    return [
        f"A: Okay, I think you put a portal on the {name}.",
        f"B: The {name}?",
        *PAUSE,
        f"B: Okay, I think my portal is on the {name} now.",
        *PAUSE,
        f"A: Okay, go to the {name}.",
    ]


def expressions(text, language="en"):
    return [mention.expression for mention in read(pd.Series([text]), language)[0].mentions]


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("Okay, I think we're gonna, um, ooooh, wait. Don't! Uh-huh. 42", []),
        ("the pa-- the panel ((laughs)) [REDACTED - major]", ["panel"]),
        ("red, cube", ["red", "cube"]),
        ("the ring of fire", ["ring", "ring of fire", "fire"]),
        ("the bouncy thing", ["bouncy", "bouncy thing"]),
        ("that box, those boxes", ["box", "box"]),
        ("the watering can, if the cube can", ["watering", "watering can", "cube"]),
    ],
)
def test_what_counts_as_an_expression(text, found):
    assert expressions(text) == found


def test_other_languages_use_spacys_stop_words_where_it_has_them():
    assert expressions("okej, och den koppen", "sv") == ["koppen"]
    assert expressions("umi wasi", "quz") == ["umi", "umi wasi", "wasi"]


def test_a_dyads_own_name_heads_the_list_and_the_games_term_does_not(tmp_path):
    ids = add_dialogue(tmp_path, "one", naming("white panel"))
    add_dialogue(tmp_path, "two", naming("pointer"))
    result, display = computed(tmp_path, "conventions")
    found = result.tables["conventions"]
    assert found.groupby("dyad_id")["expression"].agg(list).to_dict() == {
        "one": ["white panel", "portal"],
        "two": ["pointer", "portal"],
    }
    columns = ["introduced_by", "taken_up_by", "uses", "occasions", "expected", "other_dyads", "score"]
    assert found.loc[0, columns].tolist() == ["A", "B", 4, 3, 0, 0, 2]
    assert found.loc[1, "other_dyads"] == 1
    uses = result.tables["convention_uses"].query("expression == 'white panel'")
    assert uses["utterance_id"].tolist() == [ids[0], ids[1], ids[6], ids[11]]
    assert uses["echo"].tolist() == [False, True, False, False]
    assert display.examples[0].remarks == {ids[0]: "first use", ids[6]: "taken up", ids[11]: "last use"}
    assert "portal" not in display.findings[0]
    assert "“portal”" in display.findings[1]


@pytest.mark.parametrize("timed", [True, False])
def test_an_echo_is_not_uptake_however_often_it_comes(tmp_path, timed):
    add_dialogue(tmp_path, "s", ["A: The pointer.", "B: The pointer?", *PAUSE] * 4, timed=timed)
    result, display = computed(tmp_path, "conventions")
    assert result.tables["conventions"].empty
    assert display.findings == ["No expression was brought up afresh by both partners of any dyad."]


def test_an_echo_is_also_judged_by_the_clock(tmp_path):
    add_dialogue(tmp_path, "s", ["A: The pointer.", *PAUSE, "B: The pointer."])
    assert len(computed(tmp_path, "conventions", echo_seconds=22)[0].tables["conventions"]) == 1
    assert len(computed(tmp_path, "conventions", echo_seconds=23)[0].tables["conventions"]) == 0


@pytest.mark.parametrize(("orders", "introducer"), [((1, 2), "A"), ((2, 1), "B"), ((None, None), None), ((1, 1), None)])
def test_the_introducer_follows_the_sessions_order_and_is_unknown_without_one(tmp_path, orders, introducer):
    for speaker, order in zip("AB", orders, strict=True):
        add_dialogue(tmp_path, speaker, [f"{speaker}: The pointer.", *PAUSE], {"dyad_id": "d", "order": order})
    result, _ = computed(tmp_path, "conventions")
    (row,) = result.tables["conventions"].to_dict("records")
    assert (row["introduced_by"], row["shared"], row["sessions"]) == (introducer, True, 2)
    assert any("no order" in gap for gap in result.gaps) == (introducer is None)


def test_one_dyad_has_no_comparison_and_no_zero_in_its_place(tmp_path):
    add_dialogue(
        tmp_path,
        "s",
        naming("pointer"),
        objects=[{"object": "portal_1"}],
        events=[{"actor": "A", "action": "fires", "object": "portal_1", "start": 0, "end": 0}],
    )
    result, _ = computed(tmp_path, "conventions")
    found = result.tables["conventions"].set_index("expression")
    assert found[["expected", "other_dyads"]].isna().all(axis=None)
    assert found["game_term"].to_dict() == {"pointer": False, "portal": True}
    assert "convention_surrogates" not in result.tables
    assert "with one dyad" in result.gaps[0]


def test_a_describer_with_a_silent_partner_has_candidates_that_are_not_shared(tmp_path):
    add_dialogue(tmp_path, "s", ["A: The bunny.", *["A: Okay."] * 4] * 3)
    result, display = computed(tmp_path, "conventions")
    (row,) = result.tables["conventions"].to_dict("records")
    assert (row["expression"], row["shared"], row["taken_up_by"]) == ("bunny", False, None)
    assert "one speaker only" in display.findings[0]


def test_without_words_it_does_not_apply(tmp_path):
    add_dialogue(tmp_path, "s", ["A:", "B: ((laughs))"])
    with pytest.raises(NotApplicable, match="no transcribed words"):
        computed(tmp_path, "conventions")


@pytest.mark.parametrize("pacts", [True, False])
def test_partners_beat_surrogates_only_when_they_have_words_of_their_own(tmp_path, pacts):
    """Dyads talk for very different lengths, which alone would put real pairs above unmatched surrogates."""
    draw = random.Random(1)
    common = [f"thing{number}x" for number in range(150)]
    for dyad in range(8):
        vocabulary = draw.sample(common, 40) if pacts else common
        script = [f"{'AB'[line % 2]}: the {draw.choice(vocabulary)}" for line in range(40 + 40 * dyad)]
        add_dialogue(tmp_path, f"d{dyad}", script)
    result, display = computed(tmp_path, "conventions")
    rows = result.tables["convention_surrogates"]
    assert rows["surrogates"].eq(7).all()
    excess = (rows["real"] - rows["surrogate"]).mean()
    assert excess > 0.3 if pacts else abs(excess) < 0.04
    assert display.findings[-1].endswith(". Partners share more than strangers do.") == pacts


def test_a_surrogate_has_the_same_task_and_role(tmp_path):
    script = naming("pointer") * 2
    for dyad, task, roles in [("a", "maze", "gf"), ("b", "maze", "fg"), ("c", "tower", "gf"), ("d", "maze", "xy")]:
        players = [{"speaker": name, "role": role, "player": True} for name, role in zip("AB", roles, strict=True)]
        add_dialogue(tmp_path, dyad, script, {"task": task}, participants=players)
    result, _ = computed(tmp_path, "conventions")
    rows = result.tables["convention_surrogates"]
    assert rows[["dyad_id", "surrogates"]].to_numpy().tolist() == [["a", 1], ["a", 1], ["b", 1], ["b", 1]]
    assert "2 dyads (c and d)" in result.gaps[0]


def trial(start, end, target="x", speaker="A", outcome=1):
    return {"kind": "trial", "start": start, "end": end, "target": target, "speaker": speaker, "outcome": outcome}


def test_words_by_repetition(tmp_path):
    script = ["A: The one like a sitting bunny", "B: Long ears?", "A: A ghost", "A: Off the record", "A: Bunny"]
    segments = [trial(0, 10, outcome=0), trial(10, 15, "y"), trial(15, 20), trial(20, 25)]
    ids = add_dialogue(tmp_path, "s", script, segments=[*segments, {"kind": "excluded", "start": 15, "end": 20}])
    result, display = computed(tmp_path, "conventions")
    rows = result.tables["repetitions"]
    assert rows[["target", "repetition", "words", "partner_words", "outcome"]].to_numpy().tolist() == [
        ["x", 1, 6, 2, 0],
        ["y", 1, 2, 0, 1],
        ["x", 3, 1, 0, 1],
    ]
    assert rows["utterance_ids"][0] == ids[:2]
    assert "Left out: 1 trial in excluded stretches." in result.notes
    assert display.findings[0] == (
        "Describers used 6.0 words for a target the first time and 1.0 at repetition 3: "
        "a change of -5.0 (1 dyad, too few for an interval)."
    )


@pytest.mark.parametrize(
    ("line", "speaker", "timed"),
    [("A: Bunny", None, True), ("A: Bunny", "a", True), ("A:", "A", True), ("A: Bunny", "A", False)],
)
def test_words_that_cannot_be_counted_are_null(tmp_path, line, speaker, timed):
    add_dialogue(tmp_path, "s", [line, "B: Okay"], timed=timed, segments=[trial(0, 10, speaker=speaker)])
    result, _ = computed(tmp_path, "conventions")
    assert result.tables["repetitions"]["words"].isna().all()
    assert any(gap.startswith("The words of 1 trial") for gap in result.gaps)


def test_the_shortening_in_hawkins_tangram_games_is_reproduced(tmp_path, data):
    """All the games are laid end to end in one session, with targets of their own."""
    messages = pd.read_csv(data / "dialogue/tangrams-hawkins2020/tangramsSequential.csv.gz", keep_default_na=False)
    messages = messages.sort_values(["gameid", "trialNum", "msgTime"], ignore_index=True)
    messages = messages.assign(time=messages.index, target=messages["gameid"] + messages["intendedName"])
    trials = messages.groupby(["gameid", "trialNum"]).agg(
        start=("time", "min"), end=("time", "max"), target=("target", "first")
    )
    lines = messages[["role", "time", "time", "contents"]].to_numpy().tolist()
    add_session(tmp_path, "games", lines, segments=trials.assign(kind="trial", speaker="director").to_dict("records"))
    found = repetitions(load_inputs(Corpus.open(tmp_path))).tables["repetitions"]
    means = found.groupby("repetition")["words"].mean().tolist()
    assert means == pytest.approx([15.44, 9.46, 6.14, 4.46, 3.90, 3.39], rel=0.01)
