"""The page in a headless browser, used by keyboard."""

import re

import pytest
from browsers import press, shown_row
from labelled_pools import ROWS, finish, loss_study, select_study, threshold_study, truth
from playwright.sync_api import expect

import tiebreak
from tiebreak.labelling.web.handles import Handles
from tiebreak.study.holds import SECONDS
from tiebreak.study.store import Store


def test_a_study_is_labelled_to_its_certificate(open_page, context, tmp_path):
    study = select_study(tmp_path / "s.tiebreak", epsilon=0.01)
    right = truth("12").__getitem__
    page = open_page(study)

    first = shown_row(page)
    expect(page.locator("#fields")).to_contain_text(f"message {first}")
    press(page, right(first + 1))
    assert shown_row(page) != first
    press(page, "u", "Undone")
    expect(page.locator("#row-id")).to_have_text(str(first))
    assert study.labels == {}
    press(page, right(shown_row(page)))

    held = shown_row(page)
    page.reload()
    assert shown_row(page) == held
    expect(page.locator("#undo")).to_have_attribute("title", re.compile(f"for “message {first}”$"))

    # Like a duplicated tab, this one starts with a copy of the first one's storage.
    with context.expect_page() as opened:
        page.evaluate("void open('/')")
    second = opened.value
    assert "sharp" not in page.content()
    rows, tabs = [first], [page, second]
    while study.ask(1):
        tabs.reverse()
        rows.append(shown_row(tabs[0]))
        press(tabs[0], right(rows[-1]))
    assert len(set(rows)) == len(rows) == study.labels_used > 4

    expect(tabs[0].locator("#verdict")).to_have_text("Certified")
    expect(tabs[0].locator("#headline")).to_have_text("Choose sharp")
    expect(tabs[0].locator("#gauge")).to_contain_class("reached")
    saved = tiebreak.load(study.path)
    assert saved.result().certified
    assert all(label == truth()[row] for row, label in saved.labels.items())


def test_the_next_row_does_not_wait_but_saved_and_the_history_do(open_page, hold_back):
    study = select_study()
    page = open_page(study, stop_clock=True)
    answer = hold_back("answer")
    rows = [shown_row(page)]
    press(page, "1", "Saving…")
    rows.append(shown_row(page))
    press(page, "?", "Saving…")
    press(page, "h", "Saving…")
    answer.set()
    expect(page.locator("#entries .tag")).to_have_text(["Can't tell", "ham"])
    expect(page.locator("#status")).to_have_text("Saved")
    assert study.labels == {rows[0]: "ham", rows[1]: tiebreak.SKIP}


def test_a_long_class_name_leaves_the_others_in_view(open_page):
    page = open_page(select_study(classes=("long " * 200, "short")))
    page.set_viewport_size({"width": 340, "height": 640})
    expect(page.locator("#classes bdi").last).to_be_in_viewport(ratio=1)


def test_a_failed_save_shows_and_can_be_retried(open_page, monkeypatch):
    def full_disk(*arguments):
        raise tiebreak.StudyFileError("The disk is full.")

    study = select_study()
    page = open_page(study)
    row = shown_row(page)
    monkeypatch.setattr(Store, "append", full_disk)
    press(page, "2", "Not saved")
    expect(page.locator("#trouble")).to_contain_text(f"“message {row}” was not saved. The disk is full.")
    page.keyboard.press("1")
    page.on("dialog", lambda dialog: dialog.accept())
    page.reload()
    expect(page.locator("#retry")).to_be_focused()
    assert study.labels == {}
    monkeypatch.undo()
    press(page, "\n")
    assert study.labels == {row: "spam"}


def test_markup_stays_text_and_the_history_corrects(open_page, tmp_path):
    markup = "<img src=x onerror=alert(1)>{{7*7}}</script>"
    study = select_study(
        tmp_path / "<i>s.tiebreak",
        classes=(markup, "=1+1"),
        shown={markup: [markup] * ROWS, "path": ["../../x.png"] * ROWS},
        ids=[f"<i>{row}" for row in range(ROWS)],
    )
    page = open_page(study)
    row = shown_row(page)
    expect(page.locator("#fields dt, #fields dd")).to_have_text([markup, markup, "path", "../../x.png"])
    expect(page.locator("#classes bdi")).to_have_text([markup, "=1+1"])
    press(page, "1h")
    expect(page.locator("#entries button")).to_be_focused()
    expect(page.locator("#entries .tag")).to_have_text(markup)
    page.keyboard.press("Enter")
    expect(page.locator("#correcting")).to_contain_text(markup)
    assert page.locator("i, img[onerror]").count() == 0
    press(page, "2")
    assert study.labels == {row: "=1+1"}


def test_many_classes_are_typed_and_a_typo_adds_none(open_page):
    study = select_study(classes=[f"topic {letter}" for letter in "abcdefghijku"])
    page = open_page(study)
    page.set_viewport_size({"width": 340, "height": 640})
    first = shown_row(page)
    press(page, "C U\n")
    second = shown_row(page)
    page.keyboard.type("other\n")
    assert shown_row(page) == second
    page.keyboard.press("ArrowDown")
    press(page, "\n")
    assert study.labels == {first: "topic u", second: "other"}
    assert page.evaluate("document.documentElement.scrollWidth") == 340


def test_train_starts_without_classes_and_ends_on_its_labels(open_page):
    texts = [f"{'cheap pills now' if row % 2 else 'lunch at noon'} {row}" for row in range(ROWS)]
    study = tiebreak.train(texts, 0.2, seed=0)
    page = open_page(study)
    row = shown_row(page)
    expect(page.locator("#fields")).to_contain_text(texts[row])
    press(page, "ham\n")
    expect(page.locator("#classes bdi")).to_have_text(["ham"])
    press(page, "lunch\n")
    expect(page.locator("#classes bdi")).to_have_text(["ham", "lunch"])
    page.keyboard.press("Escape")
    press(page, "1")
    shown_row(page)
    press(page, "spam\n")
    expect(page.locator("#classes bdi")).to_have_text(["ham", "lunch", "spam"])
    press(page, "3\n")
    assert list(study.labels.values()) == ["ham", "lunch", "ham", "spam", "spam"]

    study.withdraw(list(study.labels))
    finish(study)
    page.reload()
    expect(page.locator("#headline")).to_contain_text(f"All {ROWS} rows are labelled")
    expect(page.locator("#gauge")).to_contain_text("Certified error")


def test_numbers_are_typed(open_page):
    study = loss_study()
    page = open_page(study)
    row = shown_row(page)
    page.keyboard.type("x\n")
    page.keyboard.press("Backspace")
    press(page, "-0.25\n")
    assert study.labels == {row: -0.25}
    page.keyboard.press("ArrowLeft")
    expect(page.locator("#row-id")).to_have_text(str(row))
    assert study.labels == {}


def test_a_threshold_ends_at_its_budget_and_an_idle_tab_pauses(open_page):
    study = threshold_study(budget=2)
    page = open_page(study)
    page.clock.install()
    page.reload()
    row = shown_row(page)
    page.clock.fast_forward(1000 * SECONDS["seat"])
    expect(page.locator("#waiting-title")).to_have_text("Paused")
    page.keyboard.press("1")
    assert shown_row(page) == row

    # A key that is held down answers once.
    page.keyboard.down("0")
    page.keyboard.down("0")
    page.keyboard.up("0")
    press(page, "1")
    expect(page.locator("#headline")).to_have_text("The budget is spent")
    expect(page.locator("#verdict")).to_have_text("Not certified")
    assert list(study.labels.values()) == [0, 1]


def test_a_warning_that_must_be_read_first_stands_above_the_verdict(open_page):
    study = tiebreak.threshold(range(1000), seed=1)
    study.run(lambda rows: [int(row > 995) for row in rows], 10)
    page = open_page(study)
    expect(page.locator("#result > :visible").first).to_contain_text("--precision")
    expect(page.locator("#verdict")).to_have_text("Certified")
    expect(page.locator("#warnings li")).to_have_count(0)


CODE = "Like so <b>:\n```python\ndef f():\n\treturn 1\n```\n" + "And more.\n" * 80


def scrolled(page, pane):
    return page.locator(pane).evaluate("pane => pane.scrollTop")


@pytest.mark.parametrize("width", [1280, 390])
def test_an_item_stays_in_place_while_its_outputs_follow_each_other(open_page, width):
    texts = {"zeus": CODE, "hera": "Short.", "ares": "if x:\n    y()"}
    outputs = {name: [f"{text} {item}" for item in range(50)] for name, text in texts.items()}
    shown = {"question": [f"Question {item}\n" * 60 for item in range(50)]}
    study = tiebreak.select(outputs, grades=["bad", "fair", "good"], shown=shown, seed=0)
    page = open_page(study)
    page.set_viewport_size({"width": width, "height": 720})
    expect(page.locator("#chooser")).to_have_text("Grades run from worst to best 1bad2fair3good Save")

    def layout():
        boxes = [page.locator(part).bounding_box() for part in ("#fields", "#own", "#cant-tell")]
        return boxes, page.locator("#row-id").inner_text(), scrolled(page, "#fields")

    page.locator("#fields").evaluate("pane => pane.scrollTop = 100")
    before, code = layout(), set()
    for _ in texts:
        text = study.shown(Handles("0").row(shown_row(page)))[0]["output"]
        assert (layout(), scrolled(page, "#own")) == (before, 0)
        assert page.locator("#own").inner_text().split() == text.replace("```", "").split()
        assert not re.search("|".join(texts), page.content())
        code |= {part[:9] for part in page.locator("#own code").all_text_contents()}
        if text.startswith(CODE):
            page.keyboard.press("End")
            expect(page.locator("#own")).to_have_js_property(
                "scrollTop", page.locator("#own").evaluate("pane => pane.scrollHeight - pane.clientHeight")
            )
        press(page, "3")
    assert code == {"def f():\n"}
    assert layout()[1:] != before[1:] and scrolled(page, "#fields") == 0
    assert list(study.labels.values()) == ["good"] * 3
    assert page.evaluate("document.documentElement.scrollWidth") == width
    assert not re.search(r"\b(row|label|class)", page.locator("body").inner_text(), re.IGNORECASE)


def test_a_range_of_grades_is_stated_and_kept(open_page):
    study = tiebreak.select({"a": [CODE], "b": [CODE * 2]}, grade_range=(-25, 0))
    page = open_page(study)
    row = shown_row(page)
    expect(page.locator("#scale")).to_have_text("Grades run from -25 (worst) to 0 (best)")
    expect(page.locator("#typed")).to_be_focused()
    page.keyboard.press("PageDown")
    assert scrolled(page, "#own") > 0
    page.keyboard.type("5\n")
    expect(page.locator("#typed")).to_have_js_property("validationMessage", "Type a number from -25 to 0.")
    assert shown_row(page) == row
    page.keyboard.press("Home")
    press(page, "-\n")
    assert study.labels == {Handles(str(study.result().seed)).row(row): -5}
