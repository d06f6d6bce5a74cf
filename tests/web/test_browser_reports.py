"""Results as a browser lays them out: in a report and on the page, on screens and on paper."""

import re
from functools import cache

import numpy as np
import pytest
from browsers import PAPER, PHONE, broken_words, print_preview
from labelled_pools import ROWS, finish, select_study, truth
from playwright.sync_api import expect
from pools import noisy_models

import tiebreak
from tiebreak.report.study import study_page

SCREENS = {
    "laptop": {"width": 1366, "height": 768},
    "phone": PHONE,
    "sideways": {"width": 844, "height": 390},
    "narrow": {"width": 320, "height": 568},
}


@pytest.fixture
def open_report(context):
    def open_report(study, size):
        page = context.new_page()
        page.set_viewport_size(size)
        page.set_content(study_page(study.verify()))
        return page

    return open_report


def gate(outcome):
    """The candidate mends 200 of the baseline's mistakes in the north, and makes new ones in the south."""
    regions, rows = np.resize(["north", "south"], 1200), np.arange(1200)
    broken = {"pass": 24, "fail": 200, "undecided": 24}[outcome]
    old, new = (
        np.where(wrong, "no", "yes")
        for wrong in ((rows < 400) & (rows % 2 == 0), (rows < 2 * broken) & (rows % 2 == 1))
    )
    options = {"segments": regions, "segment_margin": "5%", "class_margin": 1, "scope": "pool"}
    study = tiebreak.gate(
        {"old": old, "new": new}, "old", "new", budget=10 if outcome == "undecided" else None, **options
    )
    assert study.run(lambda rows: ["yes"] * len(rows), batch=50).decision == outcome
    return study


def many_models():
    predictions, labels = noisy_models(rows=300, errors=np.linspace(0.05, 0.6, 17))
    study = tiebreak.select(predictions, seed=0)
    study.tell(range(300), labels)
    return study


@cache
def report_of(kind):
    return study_page((many_models() if kind == "many" else gate(kind)).verify())


def spans(page, selector):
    """The left and the right edge of each."""
    return page.locator(selector).evaluate_all(
        "all => all.map(each => each.getBoundingClientRect()).map(box => [box.left, box.right])"
    )


def style(page, selector, name):
    return page.locator(selector).first.evaluate("(each, name) => getComputedStyle(each)[name]", name)


def fits(page, panes):
    return all(
        pane.evaluate("pane => pane.scrollWidth <= pane.clientWidth") for pane in page.locator(panes).all()
    )


def test_a_gates_report_agrees_with_its_verdict_on_every_screen(context):
    page, looks = context.new_page(), {}
    for outcome in ("pass", "fail", "undecided"):
        page.set_content(report_of(outcome))
        looks[outcome] = [
            page.locator(".claim > .badge").inner_text(),
            style(page, ".claim", "borderTopColor"),
            style(page, ".claim > .badge", "backgroundColor"),
            style(page, ".intervals .bar", "backgroundColor"),
        ]
        if outcome == "pass":  # the south is 4 points behind, which is over the overall margin
            card = page.locator(".figures div", has_text="In every segment, behind by at most")
            assert 4 <= float(card.locator("b").inner_text().split()[0]) <= 5
        if outcome == "fail":
            expect(page.locator(".intervals td").first).to_have_text(re.compile(r"south\s+fail"))
            expect(page.locator(".figures div").first).to_contain_text("In south, behind by at least")
        for screen, size in SCREENS.items():
            page.set_viewport_size(size)
            for kind, end in (("pass", 1), ("fail", 0)):
                marks = spans(page, f"tr:has(.bar.{kind}) .margin")
                for bar, (left, right) in zip(spans(page, f".bar.{kind}"), marks, strict=True):
                    assert bar[end] <= right + 1 if kind == "pass" else bar[end] >= left - 1, screen
            assert page.locator(f".bar.{outcome}").count() >= (3 if outcome == "pass" else 1)
            assert min(right - left for left, right in spans(page, "td .track")) > 80, screen
            assert broken_words(page, ".figures, td, h1") == [], screen
            assert fits(page, "html, .scroll"), screen
    assert all(len(set(each)) == 3 for each in zip(*looks.values(), strict=True))


def test_the_bars_of_folded_models_are_on_the_same_scale(context):
    page = context.new_page()
    page.set_content(report_of("many"))
    page.get_by_text("5 more models").click()
    gaps = [
        float(text.split()[0]) for text in page.locator("[data-heading='Gap (proved)']").all_inner_texts()[1:]
    ]
    for screen, size in SCREENS.items():
        page.set_viewport_size(size)
        ends, zeros = np.array(spans(page, "td .bar"))[:, 0], np.array(spans(page, "td .zero"))[1:, 0]
        assert np.ptp(zeros) < 1, screen
        assert ends - zeros == pytest.approx(np.array(gaps) * (ends[-1] - zeros[-1]) / gaps[-1], abs=1.5), (
            screen
        )
        assert broken_words(page, ".figures, td, h1") == [] and fits(page, "html, .scroll"), screen


def test_a_long_cut_stays_whole_on_the_narrowest_screen(open_report):
    scores = np.random.default_rng(0).random(400)
    study = tiebreak.threshold(scores, precision=0.7, seed=0)
    assert len(study.run(lambda rows: (scores[rows] > 0.5).astype(int), batch=200).cut_text) > 16
    page = open_report(study, SCREENS["narrow"])
    assert not re.search(r"\d", "".join(broken_words(page, ".claim"))) and fits(page, "html")


def test_the_page_tells_a_fail_from_an_undecided_gate_on_every_screen(open_page):
    looks = set()
    for outcome, verdict in {"fail": "Failed", "undecided": "Not certified", "pass": "Certified"}.items():
        page = open_page(gate(outcome))
        expect(page.locator("#verdict")).to_have_text(verdict)
        looks.add(style(page, "#verdict", "backgroundColor"))
        if outcome == "fail":
            expect(page.locator("#figures div").first).to_contain_text("In south, behind by at least")
            expect(page.locator("#breakdown td").first).to_have_text("south")
            assert style(page, "#statement", "color") == style(page, "body", "color")
        for screen, size in SCREENS.items():
            page.set_viewport_size(size)
            expect(page.locator("#verdict")).to_be_in_viewport()
            assert broken_words(page, "#figures, #breakdown, #statement") == [], screen
            assert fits(page, "html, #result, #breakdown"), screen
    assert len(looks) == 3


def disputed():
    first, second = classes = (
        "a question about a bill that was already paid",
        "a request for a refund in full",
    )
    study = select_study(classes=classes, ids=[f"ticket_{row:08}" for row in range(ROWS)])
    rows = study.ask(20)
    study.tell(rows, [first] * 20, by="ann@example.com")
    study.tell(rows[:10], [second] * 10, by="Featherstonehaugh", replace=True)
    study.tell(rows[10:], [first] * 10, by="Cy")
    return study


def test_a_gates_examples_keep_the_models_names_whole_on_a_phone(open_report):
    study = tiebreak.gate(
        {"production": ["ham"] * ROWS, "challenger": truth()}, "production", "challenger", seed=0
    )
    finish(study)
    page = open_report(study, PHONE)
    expect(page.locator(".example").first).to_be_visible()
    assert broken_words(page, ".example dt") == []


@pytest.mark.parametrize("size", [PHONE, PHONE | {"width": 800}, PAPER], ids=["phone", "tablet", "paper"])
def test_a_teams_tables_fit_and_keep_names_whole(open_report, size):
    page = open_report(disputed(), size)
    if size is PAPER:
        print_preview(page)
    else:
        for summary in page.locator("summary").all():
            summary.click()
    for folded in ("10 disagreements", "10 corrections"):
        expect(page.locator("details", has_text=folded).locator("td").last).to_be_visible()
    assert broken_words(page, "td") == []
    for pane in page.locator("html, .scroll").all():
        assert pane.evaluate("pane => pane.scrollWidth <= pane.clientWidth")
