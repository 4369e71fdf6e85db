from corpus_tools.speech.timing import Word
from corpus_tools.speech.utterances import cut, tables
from corpus_tools.speech.wording import join_words


def said(text, start=0.0):
    """Each word takes half a second, and each / is a pause as long."""
    words = [Word(word, start + n / 2, start + n / 2 + 0.5, 0.9) for n, word in enumerate(text.split())]
    return [word for word in words if word.text != "/"]


def texts(words):
    return [join_words(word.text for word in utterance) for utterance in cut(words)]


def test_sentences_and_long_pauses_end_utterances_but_hesitations_do_not():
    assert texts(said("Go to... / the cube. Why? Well / / no")) == ["Go to... the cube.", "Why?", "Well", "no"]


def test_abbreviations_do_not():
    assert texts(said("Ask Dr. Who at 9 a.m. or 3 p.m. Go")) == ["Ask Dr. Who at 9 a.m. or 3 p.m.", "Go"]


def test_talk_without_punctuation_is_cut_at_its_pause():
    assert texts(said("on " * 12 + "/ " + "up " * 18)) == [" ".join(["on"] * 12), " ".join(["up"] * 18)]


def test_overlap_breaks_no_utterance_and_untranscribed_speech_has_no_words():
    made = tables("s", {"blue": said("Put it there."), "orange": [Word("Mhm.", 0.6, 0.9), Word("", 2, 3)]})
    assert made["utterances"][["speaker", "start", "end", "text"]].to_numpy().tolist() == [
        ["blue", 0, 1.5, "Put it there."],
        ["orange", 0.6, 0.9, "Mhm."],
        ["orange", 2, 3, ""],
    ]
    assert made["words"]["timing"].tolist() == ["measured"] * 3 + ["estimated"]
    assert made["words"]["utterance_id"].tolist() == made["utterances"]["utterance_id"][[0, 0, 0, 1]].tolist()
