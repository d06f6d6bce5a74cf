"""No key or click changes a label that it was not meant for."""

from browsers import PATIENCE_SECONDS, PHONE, look, press, shown_row
from labelled_pools import MATCHES, naming_study, select_study
from playwright.sync_api import expect

import tiebreak
from tiebreak.errors import AnswerError
from tiebreak.labelling.matching import matches


def standing(study):
    return {row: (label, by) for row, label, by, _ in study.history() if row in study.labels}


def reopen(page, place):
    page.keyboard.press("h")
    page.locator("#entries button").nth(place).press("Enter")
    expect(page.locator("#correcting")).to_contain_text("Correcting")


def boxes(page, selector):
    return [each.bounding_box() for each in page.locator(selector).all()]


def middle(page, selector):
    box = page.locator(selector).first.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def test_undo_takes_the_last_answer_even_if_that_changed_nothing(open_page):
    study = select_study()
    page = open_page(study, stop_clock=True)
    notice, rows = page.locator("#notice"), []
    for key in "12":
        rows.append(shown_row(page))
        press(page, key)
    for place, key, name in [(1, "1", "ham"), (0, "2", "spam")]:
        reopen(page, place)
        press(page, key)
        expect(page.locator("#recent li").first).to_contain_text("No change")
        page.keyboard.press("u")
        expect(notice).to_contain_text(f"“{name}” for “message {rows[1 - place]}” changed no label")
    assert len(study.history()) == 2

    page.keyboard.press("u")
    expect(notice).to_have_text(f"Undid “spam” for “message {rows[1]}”.")
    expect(page.locator("#recent .which")).to_have_text([f"message {rows[0]}"])
    assert study.labels == {rows[0]: "ham"}


def test_undo_spares_the_label_of_someone_who_answered_first(open_page, hold_back):
    study = select_study()
    page = open_page(study, stop_clock=True)
    mine = shown_row(page)
    press(page, "1")
    for key in "12":
        look(page)
        theirs, answer = shown_row(page), hold_back("answer")
        page.keyboard.type(f"{key}u")
        assert answer.reached.wait(PATIENCE_SECONDS)
        study.tell([theirs], ["ham"], by="Bo")
        answer.set()
        expect(page.locator("#notice")).to_contain_text(f"for “message {theirs}”.")
        assert standing(study)[theirs] == ("ham", "Bo") and study.second_opinions() == []
    assert study.labels[mine] == "ham"


def test_a_double_click_labels_one_row(open_page):
    study = select_study()
    page = open_page(study, stop_clock=True)
    look(page)
    place = middle(page, "#classes button")
    page.mouse.dblclick(*place)
    page.mouse.click(*place)  # as a phone reports a second tap
    expect(page.locator("#status")).to_have_text("Saved")
    assert study.labels_used == 1
    look(page)
    page.mouse.click(*place)
    press(page, "2")
    assert list(study.labels.values()) == ["ham", "ham", "spam"]
    look(page)
    page.mouse.dblclick(*middle(page, "#undo"))
    expect(page.locator("#status")).to_have_text("Undone")
    assert study.labels_used == 2


def test_a_refused_row_comes_back_after_the_one_whose_label_is_half_typed(open_page, hold_back, monkeypatch):
    def refuse(*arguments, **options):
        raise AnswerError("That cannot be a class.")

    study = naming_study()
    page = open_page(study, stop_clock=True)
    refused, answer = shown_row(page), hold_back("answer")
    press(page, "login\n", "Saving…")
    assert answer.reached.wait(PATIENCE_SECONDS)
    row = shown_row(page)
    page.keyboard.type("bil")
    with monkeypatch.context() as patch:
        patch.setattr("tiebreak.labelling.session.offer", refuse)
        answer.set()
        expect(page.locator("#notice")).to_contain_text("cannot be a class")
    look(page)
    press(page, "ling\n")
    assert study.labels == {row: "billing"}
    assert shown_row(page) == refused


def test_nothing_that_the_page_says_moves_its_buttons(open_page, servers):
    page = open_page(select_study(), size=PHONE, stop_clock=True)
    shown_row(page)
    buttons = "#classes button, nav > button"
    before = boxes(page, buttons)
    page.keyboard.press("u")
    expect(page.locator("#notice")).to_contain_text("no answer to undo")
    assert boxes(page, buttons) == before
    press(page, "?")
    reopen(page, 0)
    assert boxes(page, buttons) == before
    servers.stop()
    press(page, "?", "Checking…")
    assert boxes(page, buttons) == before


def test_typed_names_stay_text_after_a_click_or_a_reload(open_page):
    study = naming_study()
    page = open_page(study, stop_clock=True)

    def name(text):
        shown_row(page)
        press(page, f"{text}\n")
        expect(page.locator("#classes")).to_contain_text(text)

    name("billing")
    name("login")
    page.reload()
    name("refund")
    look(page)
    page.locator("#classes button").first.click()
    name("urgent")
    page.locator("#fields").click()
    name("help")
    name("2fa")
    given = ["billing", "login", "refund", "billing", "urgent", "help", "2fa"]
    assert [answer.label for answer in study.history()] == given

    # A number and Enter is a class. After Esc the number is enough, until a name is typed again.
    shown_row(page)
    press(page, "2\n")
    page.keyboard.press("Escape")
    for key in "31":
        shown_row(page)
        press(page, key)
    name("refund")
    assert [answer.label for answer in study.history()] == [*given, "login", "refund", "billing", "refund"]


def test_part_of_a_name_finds_its_class_and_an_undone_class_goes(open_page):
    study = naming_study()
    study.tell([0, 1, 2], ["billing", "sea_lion", "not urgent"])
    page = open_page(study, stop_clock=True)
    for text in ("bil", "Sea lion"):
        shown_row(page)
        press(page, f"{text}\n")
    assert list(study.labels.values())[3:] == ["billing", "sea_lion"]

    shown_row(page)
    page.keyboard.type("urgent\n")
    assert "Choose with" in page.locator("#typed").evaluate("box => box.validationMessage")
    page.keyboard.press("ArrowUp")
    press(page, "\n")
    expect(page.locator("#classes bdi:visible")).to_have_text(["billing", "sea_lion", "not urgent", "urgent"])
    page.keyboard.press("ArrowLeft")
    expect(page.locator("#classes bdi:visible")).to_have_text(["billing", "sea_lion", "not urgent"])

    # The terminal's rule is the same.
    for text, names, keys, _ in MATCHES:
        found = page.evaluate(
            "async ([text, names, keys]) => (await import('/static/matching.js')).matcher(names, keys)(text)",
            [text, names, keys],
        )
        assert found == matches(text, names, keys)._asdict()


def test_a_hung_server_is_named_and_can_be_tried_again(open_page, hold_back):
    study = select_study()
    page = open_page(study, stop_clock=True)
    rows = []
    for way_on in ("it answers", "try again"):
        rows.append(shown_row(page))
        answer = hold_back("answer")
        press(page, "1", "Saving…")
        assert answer.reached.wait(PATIENCE_SECONDS)
        page.clock.run_for(15_000)
        expect(page.locator("#trouble")).to_contain_text(
            f"“message {rows[-1]}” may not be saved yet. The server has not"
        )
        expect(page.locator("#status")).to_have_text("Checking…")
        if way_on == "it answers":
            answer.set()
        else:
            page.locator("#retry").click()
        expect(page.locator("#status")).to_have_text("Saved")
        expect(page.locator("#trouble")).to_be_hidden()
    assert list(study.labels) == rows


def test_undo_and_the_name_outlast_a_restart(open_page, servers, context, tmp_path):
    study = select_study(tmp_path / "s.tiebreak")
    study.tell([7], ["ham"], by="Bo")
    page = open_page(study, stop_clock=True)
    shown_row(page)
    page.locator("#by").click()
    page.keyboard.type("Cy\n")
    reopen(page, 0)
    press(page, "2")
    assert standing(study) == {7: ("spam", "Cy")}

    server = servers.restart(tiebreak.load(study.path))
    page.reload()
    shown_row(page)
    press(page, "u", "Undone")
    assert standing(study) == {7: ("ham", "Bo")}

    tab = context.new_page()
    tab.goto(server.link)
    shown_row(tab)
    expect(tab.locator("#by")).to_have_text("Cy")
    tab.goto(servers.restart(study, by="Di").link)
    expect(tab.locator("#by")).to_have_text("Di")
