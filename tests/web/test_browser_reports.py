"""A report as a browser lays it out, on a phone and on paper."""

import pytest
from browsers import PAPER, PHONE, broken_words, print_preview
from labelled_pools import ROWS, finish, select_study, truth
from playwright.sync_api import expect

import tiebreak
from tiebreak.report.study import study_page


@pytest.fixture
def open_report(context):
    def open_report(study, size):
        page = context.new_page()
        page.set_viewport_size(size)
        page.set_content(study_page(study.verify()))
        return page

    return open_report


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
