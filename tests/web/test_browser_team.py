"""Sharing the work on the page, and what becomes of each answer."""

import re

import pytest
from browsers import LAPTOP, PHONE, SIDEWAYS, look, press, shown_row
from commands import read_csv
from labelled_pools import select_study
from playwright.sync_api import expect

import tiebreak
from tiebreak.labelling.dealer import LATER_ANSWERS, Dealer
from tiebreak.labelling.web.handles import Handles
from tiebreak.study.loop import offer
from tiebreak.study.reviewing import write_note


def each_screen(page):
    for size in (PHONE, SIDEWAYS, LAPTOP):
        page.set_viewport_size(size)
        yield size


def all_in_view(page, *selectors):
    for size in each_screen(page):
        for selector in selectors:
            expect(page.locator(selector).first).to_be_in_viewport(ratio=0.99)
        assert page.evaluate("document.documentElement.scrollWidth") == size["width"]


def pick_first(page, key):
    page.keyboard.press(key)
    expect(page.locator("#entries button").first).to_be_focused()
    page.keyboard.press("Enter")
    expect(page.locator("#correcting")).to_contain_text("Correcting")


def test_the_page_names_whom_it_waits_for_and_releases_them(open_page, tmp_path):
    study = select_study(epsilon=0.001, delta=1e-6, budget=18)
    sent = {int(line["id"]) for line in read_csv(study.ask_sheet(tmp_path / "bo.csv", 3)[0])}
    (colleague := Dealer(study)).names["c"] = "<i>Cy"
    theirs = colleague.deal("c")
    page = open_page(study, stop_clock=True)
    for answers in range(12):
        row = shown_row(page)
        assert row not in {*sent, *theirs}
        if answers == 11:
            page.clock.run_for(3000)
            expect(page.locator("#held-up")).to_contain_text("The sheet bo.csv holds 3 rows until")
        press(page, "12"[row % 2])
    expect(page.locator("#waiting li span")).to_have_text(
        [
            re.compile(rf"{name} holds 3 rows until \w+ \d+, \d+:\d\d")
            for name in ("The sheet bo.csv", "<i>Cy")
        ]
    )
    all_in_view(page, "#waiting li button", "#waiting li:last-child button")
    assert str(tmp_path) not in page.content()
    page.locator("#waiting li button").first.click()
    assert shown_row(page) in sent
    expect(page.locator("#notice")).to_contain_text("come back late are still kept")


def test_the_row_on_show_stays_and_a_clash_waits_in_the_queue_until_it_is_settled(open_page):
    study = select_study()
    page = open_page(study, stop_clock=True)
    row, notice, count = shown_row(page), page.locator("#notice"), page.locator("#open-queue .count")
    study.tell([row], ["ham"], by="Bo")
    write_note(study, row, note := "<b>Not</b> an advert." + " And so on." * 150, "Bo")
    page.clock.run_for(3000)
    expect(page.locator("#used")).to_have_text("1")
    assert shown_row(page) == row and "advert" not in page.content()
    press(page, "2")
    expect(notice).to_contain_text(f"“message {row}” was already labelled by Bo")
    expect(count).to_have_text("1")

    page.keyboard.press("q")
    expect(page.locator("#entries .said")).to_have_text(
        ["Open disagreement: ham by Bo stands, against spam by Ann", f"Bo’s note: {note}"]
    )
    all_in_view(page, "#entries .said", "#close-history")
    page.keyboard.press("Enter")
    all_in_view(page, "#uphold", "#said .said", "#classes button", "#fields dd", "#undo")
    look(page)
    page.locator("#uphold").click()
    expect(count).to_be_empty()
    assert [each[3:] for each in study.disagreements()] == [("upheld", "Ann")]
    press(page, "u", "Undone")
    expect(count).to_have_text("1")
    pick_first(page, "q")
    press(page, "2")
    expect(count).to_be_empty()
    assert study.labels == {row: "spam"} and study.disagreements()[0].state == "changed"


def test_a_correction_on_a_stale_view_is_refused_with_what_changed(open_page):
    study = select_study()
    study.tell([7], ["ham"], by="Bo")
    page = open_page(study, stop_clock=True)
    shown_row(page)
    pick_first(page, "h")
    study.tell([7], [tiebreak.SKIP], by="Cy", replace=True)
    page.clock.run_for(3000)
    page.keyboard.press("2")
    expect(page.locator("#notice")).to_contain_text(
        "“message 7” was not corrected: since you opened it, its label has changed from “ham” to "
        "“Can't tell”, by Cy."
    )
    expect(page.locator("#recent li")).to_contain_text("Not saved")
    all_in_view(page, "#notice", "#classes button")
    assert study.labels == {7: tiebreak.SKIP}


@pytest.mark.parametrize("reloads", [False, True])
def test_an_answer_whose_reply_was_lost_in_a_crash_is_found_saved(open_page, servers, tmp_path, reloads):
    study = select_study(tmp_path / "s.tiebreak")
    page = open_page(study, stop_clock=True)
    first = shown_row(page)
    press(page, "1")
    second = shown_row(page)
    page.evaluate("""() => {
        const send = fetch;
        window.fetch = (url, options) => send(url, options).then(reply => {
            if (url !== "/api/answer") return reply;
            window.fetch = send;
            throw new TypeError();
        });
    }""")
    press(page, "2", "Checking…")
    assert study.labels == {first: "ham", second: "spam"}
    expect(page.locator("#trouble")).to_contain_text(f"“message {second}” may not be saved yet")
    expect(page.locator("#discard")).to_be_hidden()
    all_in_view(page, "#retry", "#status")
    servers.restart(tiebreak.load(study.path))
    page.on("dialog", lambda dialog: dialog.accept())
    page.reload() if reloads else page.clock.run_for(3000)
    expect(page.locator("#recent li > span")).to_have_text(["Saved", "Saved"])
    press(page, "u", "Undone")
    assert study.labels == {first: "ham"}


def test_a_name_a_note_later_and_the_search_each_keep_their_keys_apart(open_page):
    study = select_study(epsilon=0.001, delta=1e-6)
    page = open_page(study, stop_clock=True)
    hard = shown_row(page)
    page.locator("#by").click()
    page.keyboard.type("Cy")
    all_in_view(page, "#asked", "#asking .primary")
    page.keyboard.press("Enter")
    press(page, "nunsure: 1 or 2?\n")
    expect(page.locator("#said")).to_contain_text("Cy’s note: unsure: 1 or 2?")
    page.keyboard.press("l")
    expect(page.locator("#notice")).to_have_text(f"“message {hard}” will come back. It still needs a label.")
    press(page, "u", "Undone")
    assert shown_row(page) == hard
    press(page, "l", "")
    others = []
    while (row := shown_row(page)) != hard:
        others.append(row)
        press(page, "12"[row % 2])
    assert LATER_ANSWERS <= len(others) <= LATER_ANSWERS + 3
    expect(page.locator("#said")).to_contain_text("unsure")
    press(page, "2")
    assert {answer.by for answer in study.history()} == {page.locator("#by").inner_text()} == {"Cy"}
    expect(page.locator("#recent .which").first).to_have_text(f"message {hard}")

    page.keyboard.press("h")
    expect(page.locator("#entries button")).to_have_count(len(others) + 1)
    longest = max(others)
    for search, found in [("UNSURE spam", hard), (f"essage {longest}", longest)]:
        page.keyboard.type(search)
        expect(page.locator("#entries .what > bdi")).to_have_text([f"message {found}"])
        all_in_view(page, "#search", "#entries button")
        page.locator("#search").clear()
    assert study.labels_used == len(others) + 1


def short_outputs(**options):
    outputs = {name: [f"{name} says {item}" for item in range(30)] for name in ("Short", "Long")}
    shown = {"question": [f"Question {item}?" for item in range(30)]}
    return tiebreak.select(outputs, grades=["n", "y"], shown=shown, seed=0, **options)


def test_a_key_or_a_button_pressed_twice_grades_one_output(open_page):
    page = open_page(study := short_outputs(), stop_clock=True)
    answers = 0
    for _ in each_screen(page):
        for give in (lambda: page.keyboard.press("n"), page.locator("#classes button").last.click):
            look(page)
            give()
            page.clock.run_for(60)
            give()
            answers += 1
            expect(page.locator("#recent li > span")).to_have_text(["Saved"] * answers)
            assert study.labels_used == answers
            if answers % 2:
                expect(page.locator("#notice")).to_contain_text("too soon")
                expect(page.locator("#notice")).to_be_in_viewport(ratio=0.99)


def test_a_second_grade_can_be_undone_until_the_first_is_seen(open_page):
    study = short_outputs(double="100%")
    study.tell(theirs := study.ask(1), ["y"], by="Bo")
    page = open_page(study, stop_clock=True)
    shown_row(page)
    press(page, "n")  # the grade, and not a note
    expect(page.locator("#recent .which")).to_have_text([re.compile(r"^Question \d+\? · \w+ says \d+$")])

    second = Handles("0").of(theirs[0])
    assert shown_row(page) == second and study.labels_used == 2
    press(page, "n")
    assert study.disagreements()[0].state == "open"
    press(page, "u", "Undone")
    assert shown_row(page) == second and study.second_opinions() == []
    press(page, "n")
    expect(page.locator("#open-queue .count")).to_be_empty()
    page.keyboard.press("q")
    expect(page.locator("#entries button")).to_have_count(1)
    page.keyboard.press("Escape")
    page.keyboard.press("u")
    expect(page.locator("#notice")).to_contain_text("can no longer be undone")


def test_a_phone_keeps_the_rarer_actions_in_a_menu_and_pairs_go_by_their_text(open_page):
    outputs = {name: [f"{name} says {item}. " * 40 for item in range(30)] for name in ("A", "B")}
    shown = {"question": [f"Question {item}?" for item in range(30)]}
    study = tiebreak.select(outputs, side_by_side=True, shown=shown, seed=0)
    offer(study, study.ask(1) * 2, [study.classes[0], study.classes[-1]], ["Bo", "Cy"])
    page = open_page(study, stop_clock=True)
    shown_row(page)
    press(page, "1")
    expect(page.locator("#recent .which")).to_contain_text("Question")
    for size in each_screen(page):
        assert page.locator("#row").bounding_box()["height"] > 0.55 * size["height"]
        assert page.locator("nav").bounding_box()["height"] < (80 if size is SIDEWAYS else 50)
        if size is not LAPTOP:
            expect(page.locator("#open-menu")).to_have_text("More1")
            page.locator("#open-menu").click()
        for button in page.locator("#menu button").all():
            expect(button).to_be_in_viewport(ratio=0.99)
        page.locator("#open-queue").click()
        expect(page.locator("#entries button")).to_contain_text("Question")
        assert "#" not in page.locator("#entries").inner_text()
        page.locator("#close-history").click()
        expect(page.locator("#menu:popover-open")).to_have_count(0)
    press(page, "u", "Undone")
    expect(page.locator("#notice")).to_contain_text("for “Question")
