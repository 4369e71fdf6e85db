import pytest

from corpus_tools.errors import CorpusToolsError
from corpus_tools.speech.diarisation.cast import Cast, Member
from corpus_tools.speech.diarisation.naming import name_voices
from corpus_tools.speech.timing import Word

LINES = [(7, "Welcome."), (3, "Go left now."), (5, "Which way?"), (3, "Left.")]  # One every 10 s, a word a second.
BLUE, ORANGE, NARRATOR = Member("blue", True), Member("orange", True), Member("narrator", False, "0.5")


def named(*members, count=None, lines=LINES):
    said = [
        (voice, Word(text, 10 * line + n, 10 * line + n + 1))
        for line, (voice, texts) in enumerate(lines)
        for n, text in enumerate(texts.split())
    ]
    return name_voices([word for _, word in said], [voice for voice, _ in said], Cast(count, members))


def test_names_alone_are_not_guessed_and_the_warning_says_how_to_give_them():
    names, (note,) = named(BLUE, ORANGE)
    assert names == {3: "voice1", 5: "voice2", 7: "other1"}
    assert 'voice1 (57% of the words) says "Go left now." at 11.5 s' in note
    assert "not counted as a player: other1" in note
    assert "[speakers.blue] speaks_at = 11.5" in note


@pytest.mark.parametrize("numbers", [{3: 3, 5: 5, 7: 7}, {3: 0, 5: 2, 7: 1}])
def test_a_name_follows_its_moment_however_voices_are_numbered(numbers):
    lines = [(numbers[voice], text) for voice, text in LINES]
    names, notes = named(BLUE, Member("orange", True, "0:21"), NARRATOR, lines=lines)
    assert (names, notes) == ({numbers[3]: "blue", numbers[5]: "orange", numbers[7]: "narrator"}, [])


def test_the_last_player_is_not_chosen_between_two_voices():
    assert named(BLUE, Member("orange", True, "21"))[0] == {3: "voice1", 5: "orange", 7: "other1"}


def test_several_moments_join_voices():
    assert named(Member("blue", True, "0.5, 11"), ORANGE) == ({7: "blue", 3: "blue", 5: "orange"}, [])


def test_a_named_narrator_is_no_player_however_much_it_says():
    names, _ = named(Member("narrator", False, "11"))
    assert names == {3: "narrator", 7: "voice1", 5: "voice2"}


def test_a_count_of_three_makes_three_players():
    assert named(count=3)[0] == {7: "voice1", 3: "voice2", 5: "voice3"}


def test_declaring_the_unnamed_voices_ends_the_warning():
    assert named(Member("voice1", True), Member("voice2", True), Member("other1", False))[1] == []


@pytest.mark.parametrize(
    ("moment", "warning"), [("30.5", "blue at 11 s and orange at 30.5 s were found to be one"), ("16", "Nobody is")]
)
def test_a_moment_that_misses_names_nobody_wrongly(moment, warning):
    names, notes = named(Member("blue", True, "11"), Member("orange", True, moment), NARRATOR)
    assert "orange" not in names.values()
    assert warning in notes[0]


@pytest.mark.parametrize("moment", ["soon", "12,5", "1:75", "True", "nan"])
def test_a_moment_must_be_a_time(moment):
    with pytest.raises(CorpusToolsError, match=r"speakers\.blue\.speaks_at: .* is not a time"):
        Cast(None, (Member("blue", True, moment),)).check()


@pytest.mark.parametrize(
    ("cast", "voices", "players"),
    [
        (Cast(), None, 2),
        (Cast(1), 1, 1),
        (Cast(None, (BLUE, ORANGE)), 2, 2),
        (Cast(None, tuple(Member(name, True) for name in "ABCDEF")), 2, 2),
        (Cast(None, (BLUE, ORANGE, Member("experimenter", False))), 2, 2),
        (Cast(3, (BLUE, ORANGE)), 3, 2),
        (Cast(2, (NARRATOR,)), 3, 2),
        (Cast(3, (NARRATOR,)), 3, 2),
    ],
)
def test_how_many_voices_and_players_are_expected(cast, voices, players):
    assert (cast.expected, cast.players) == (voices, players)
