import re

import pytest
from playwright.sync_api import expect

from corpus_tools import Corpus
from corpus_tools.analysis import sections
from tests.corpora import add_session, utterances
from tests.viewer.conftest import MARKUP
from tests.viewer.serving import viewing

TALK = [
    ("blue", 0, 2, "Stand on the sleepy <b>walrus</b>."),
    ("orange", 3, 4, "The **what**?"),
    ("blue", 5, 6, "The grey thing."),
    *(
        (speaker, 10 * n + at, 10 * n + at + 1, "Okay.")
        for n in range(1, 5)
        for speaker, at in (("blue", 0), ("orange", 5))
    ),
    ("orange", 100, 102, "I am back on the sleepy walrus."),
]


@pytest.fixture(scope="module")
def analysed(tmp_path_factory, cli):
    folder = tmp_path_factory.mktemp("analysed")
    labels = [
        {"utterance_id": key, "label": "specific" if position == 1 else "none"}
        | {"scheme": "clarification", "layer": "request", "annotator": "imported", "status": "ok"}
        for position, key in enumerate(utterances("s1", TALK)["utterance_id"])
    ]
    add_session(folder / "corpus", "s1", TALK, labels=labels)
    cli("analyze", folder / "corpus")
    with viewing(folder / "corpus", folder / "cache", "--no-browser") as (_, address):
        yield Corpus.open(folder / "corpus"), address


def test_the_overview_counts_the_corpus_shows_failures_and_leads_to_sessions(page, address):
    page.goto(address)
    # 63 + 3 + 2 + 2 utterances; 30 s, 60 s and 30 s.
    totals = ["Dyads4", "Sessions4", "Utterances70", "Length of the 3 sessions with times2.0 min"]
    expect(page.locator(".totals > div")).to_have_text(totals)
    expect(page.locator(".attention td")).to_have_text(["moved", "align", "failed", "The log is <b>unreadable</b>."])
    expect(page.get_by_role("row", name="played")).to_contain_text("2 tracks, 2 screens")
    expect(page.get_by_role("cell", name=MARKUP)).to_be_visible()

    page.get_by_role("link", name="<b>a & b/?").click()
    expect(page.locator(".text").first).to_have_text(MARKUP)
    page.get_by_role("link", name="Conventions").click()
    expect(page.get_by_text("This analysis has not been run.")).to_be_visible()
    page.get_by_role("link", name="Session", exact=True).click()
    expect(page.locator(".text").first).to_have_text(MARKUP)


def test_each_analysis_is_shown_and_leads_to_its_moments(page, analysed):
    corpus, address = analysed
    shown = {section.name: section for section in sections(corpus)}
    page.goto(address)
    for name, text, time in [("conventions", TALK[-1][3], "1:40.0"), ("clarifications", TALK[1][3], "0:03.0")]:
        page.get_by_role("link", name=shown[name].title).click()
        expect(page.locator(".findings li")).to_have_text(list(shown[name].display.findings))
        charts = len(shown[name].display.figures) + (name == "conventions")  # The forms of one convention.
        expect(page.locator("[data-testid=stVegaLiteChart] svg.marks")).to_have_count(charts)
        expect(page.get_by_text(re.compile(r"rows? of analysis/"))).to_be_visible()
        page.locator("a.line", has_text=text).first.click()
        expect(page.locator("li[aria-current] .text")).to_have_text(text)
        expect(page.locator(".now")).to_have_text(time)

    add_session(corpus.path, "s2", TALK)
    page.get_by_role("link", name="Conventions").click()
    expect(page.get_by_text("The corpus has changed since this was computed.")).to_be_visible()
