"""What the page shows: the gauge, a phone's layout, pictures, and the page behind its token."""

import numpy as np
import pytest
from browsers import PAPER, PHONE, broken_words, press, print_preview, shown_row
from labelled_pools import ROWS, finish, select_study, threshold_study
from PIL import Image
from playwright.sync_api import expect

import tiebreak
from tiebreak.labelling.progress import current_reading
from tiebreak.labelling.web import guard


def test_the_gauge_has_its_unit_and_stays_within_the_budget(open_page):
    page = open_page(threshold_study(fn_cost=5, budget=2))
    shown_row(page)
    press(page, "1")
    expect(page.locator("#unit")).to_have_text("in cost per row")
    expect(page.locator("#gauge dl > div")).to_have_text(["Labels1 of 2", "Left (at most)1"])


def test_a_phones_gauge_keeps_its_numbers_whole(open_page):
    study = tiebreak.threshold(np.linspace(0, 1, 20_000), 0.005, fn_cost=5, budget=12_000, seed=0)
    page = open_page(study, size=PHONE | {"width": 320})
    expect(page.locator("#budget")).to_contain_text("12,000")
    assert broken_words(page, "#gauge") == []
    assert page.locator("#gauge").evaluate("pane => pane.scrollWidth <= pane.clientWidth")


def test_the_page_prints_its_whole_row_in_dark_ink(open_page):
    page = open_page(select_study(shown={f"column {n}": [n] * ROWS for n in range(99)}), size=PAPER)
    expect(page.locator("#item .below")).to_be_visible()
    print_preview(page, color_scheme="dark")
    expect(page.locator("body")).to_have_css("color", "rgb(24, 26, 38)")
    expect(page.locator("#item .below")).to_be_hidden()
    assert page.locator("#fields").evaluate("pane => pane.scrollHeight <= pane.clientHeight")


def test_an_idle_page_follows_someone_elses_correction(open_page):
    study = select_study()
    finish(study)
    page = open_page(study)
    page.clock.install()
    page.reload()
    expect(page.locator("#gauge")).to_contain_class("reached")
    page.clock.fast_forward(20_000)
    labels = study.labels
    flipped = {row: "ham" if labels[row] == "spam" else "spam" for row in list(labels)[::2]}
    study.tell(list(flipped), list(flipped.values()), replace=True, by="Bo")
    page.clock.fast_forward(3000)
    expect(page.locator("#bound")).to_have_text(current_reading(study).bound_text)
    expect(page.locator("#gauge")).not_to_contain_class("reached")
    expect(page.locator("#row")).to_be_visible()


def test_a_phone_counts_the_columns_below_the_edge_and_wraps_commands(open_page):
    study = select_study(shown={f"column {n}": [n] * ROWS for n in range(25)})
    command = "  tiebreak continue /home/ann/projects/support/messages.tiebreak --budget 50"
    page = open_page(study, size=PHONE, next_steps=lambda result: ["Next:", command])
    expect(page.locator("#item .below")).to_contain_text("more columns")
    expect(page.locator("#item .below")).to_be_in_viewport(ratio=1)
    page.locator("#fields").evaluate("pane => pane.scrollTop = pane.scrollHeight")
    expect(page.locator("#item .below")).to_be_hidden()

    finish(study)
    page.reload()
    expect(page.locator("#commands")).to_have_text(command.strip())
    assert page.locator("#commands").evaluate("pane => pane.scrollWidth <= pane.clientWidth")


@pytest.mark.parametrize(
    ("content", "cause"), [(None, "is not in the folder given to --images"), (b"<html>", "is damaged")]
)
def test_a_picture_that_cannot_be_shown_gives_its_cause_and_not_its_name(open_page, tmp_path, content, cause):
    if content:
        (tmp_path / "tabby.png").write_bytes(content)
    page = open_page(select_study(shown={"photo": ["tabby.png"] * ROWS}), images=tmp_path)
    expect(page.locator("#fields")).to_contain_text(cause)
    assert "tabby" not in page.content()
    press(page, "1")
    page.keyboard.press("h")
    expect(page.locator("#entries button")).to_have_count(1)
    expect(page.locator("#entries img")).to_have_count(0)


def test_a_picture_keeps_its_shape_and_its_room_above_a_phones_keyboard(open_page, tmp_path):
    Image.new("RGB", (1200, 100)).save(tmp_path / "wide.png")
    study = select_study(classes=[f"breed {n}" for n in range(30)], shown={"photo": ["wide.png"] * ROWS})
    page = open_page(study, images=tmp_path, size=PHONE | {"height": 400})
    expect(page.locator("#fields img")).to_have_css("object-fit", "contain")
    assert page.locator("#fields .picture").bounding_box()["height"] > 200
    for part in ("#typed", "#options", "#cant-tell"):
        expect(page.locator(part)).to_be_in_viewport(ratio=1)


def test_a_shared_page_opens_only_by_its_link_and_again_after_a_restart(
    open_page, servers, context, monkeypatch
):
    # The server stays on the loopback address, but takes it for one that others can reach.
    monkeypatch.setattr(guard, "_is_loopback", lambda host: False)
    study = select_study()
    page = open_page(study, host="127.0.0.1", by=None, stop_clock=True)
    bare, _, token = servers.latest.link.partition("?token=")
    assert token and page.url == bare
    assert token not in page.evaluate("document.cookie")
    shown_row(page)
    press(page, "1")

    server, tab = servers.restart(study, by=None), context.new_page()
    press(page, "2", "Not saved")
    expect(page.locator("#trouble")).to_contain_text("needs its token")
    for link in (bare, f"{bare}?token={token}"):
        tab.goto(link)
        expect(tab.locator("body")).to_contain_text("needs its token")
    tab.goto(server.link)
    shown_row(tab)
    page.bring_to_front()
    page.locator("#retry").click()
    expect(page.locator("#status")).to_have_text("Saved")
    assert [answer[1:3] for answer in study.history()] == [("ham", "guest"), ("spam", "guest")]
