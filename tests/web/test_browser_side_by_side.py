"""Two outputs next to each other, in a real browser."""

import pytest
from browsers import PHONE, press, shown_row
from playwright.sync_api import expect

import tiebreak

LONG = "".join(f"Step {step}: carry on with the sum, {'and on ' * 20}\n" for step in range(40)) + "x" * 300


def study_of(one, other):
    outputs = {
        "old": [f"{one} {item}" for item in range(30)],
        "new": [f"{other} {item}" for item in range(30)],
    }
    shown = {"question": [f"Question {item}" for item in range(30)]}
    return tiebreak.select(outputs, side_by_side=True, shown=shown, seed=0)


def texts(page):
    return {side: page.locator(f"#{side}-side").text_content().strip() for side in ("left", "right")}


def test_one_key_answers_for_the_pair_on_show_and_an_arrow_undoes_nothing(open_page):
    study = study_of("Rome", "Milan")
    page, given = open_page(study), {}
    for key, answer in zip("123", ("left", "tie", "right"), strict=True):
        row = shown_row(page)
        assert texts(page).items() <= study.shown([row])[0].items()
        press(page, key)
        given[row] = answer
        page.keyboard.press("ArrowLeft")
    assert study.labels == given
    assert not {"old", "new"} & set(page.locator("body").inner_text().split())


def test_differences_are_marked_and_markup_stays_text(open_page):
    markup = "<img src=x onerror=alert(1)>\n```\n<b>code</b> "
    page = open_page(study_of(f"The {markup}is very good", f"A {markup}is good"))
    shown_row(page)
    before = texts(page)
    page.keyboard.press("d")
    expect(page.locator("#marking")).to_have_attribute("aria-pressed", "true")
    assert sorted(page.locator("#own mark").all_text_contents()) == ["A", "The", "very"]
    assert (texts(page), page.locator("#own :is(img, b)").count()) == (before, 0)
    press(page, "2")
    expect(page.locator("#own mark")).to_have_count(3)
    page.locator("#marking").click()
    expect(page.locator("#own mark")).to_have_count(0)


@pytest.mark.parametrize("size", [{"width": 1366, "height": 768}, PHONE])
def test_a_short_output_stays_in_view_beside_a_long_one(open_page, size):
    page = open_page(study_of("Short", LONG), size=size)
    shown_row(page)
    left, right, buttons = (
        page.locator(part).bounding_box() for part in ("#left-side", "#right-side", "#classes")
    )
    assert left["width"] == pytest.approx(right["width"], abs=1)
    assert left["x"] + left["width"] < right["x"] < size["width"] - right["width"]
    assert buttons["y"] + buttons["height"] < size["height"]
    assert buttons["height"] < 70
    short = page.locator("#own > div", has_text="Short")
    top = short.bounding_box()["y"]
    assert top == pytest.approx(page.locator("#own").bounding_box()["y"], abs=1)
    page.keyboard.press("End")
    own = page.locator("#own")
    page.wait_for_function(
        "pane => pane.scrollTop > pane.scrollHeight - pane.clientHeight - 2", arg=own.element_handle()
    )
    assert own.evaluate("pane => [pane.scrollTop > 500, pane.scrollWidth - pane.clientWidth]") == [True, 0]
    assert short.bounding_box()["y"] == pytest.approx(top, abs=1)
