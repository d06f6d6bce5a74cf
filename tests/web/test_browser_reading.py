"""Reading what models write, on a laptop and on a phone both ways up."""

from browsers import LAPTOP, PHONE, SIDEWAYS, look, press, shown_row
from labelled_pools import naming_study
from llm_outputs import ARABIC, MARKDOWN, OPENAI, graded_study
from playwright.sync_api import expect

SCREENS = [LAPTOP, PHONE, SIDEWAYS, {"width": 667, "height": 320}]
LONG_TALK = [*OPENAI[:5], *OPENAI[1:5] * 3, OPENAI[5]]


def directions(page, selector):
    return page.locator(selector).evaluate_all("all => all.map(each => getComputedStyle(each).direction)")


def test_an_output_is_formatted_beside_its_conversation_on_every_screen(open_page, context, tmp_path):
    fetched, output = [], f"{MARKDOWN}\n\n{ARABIC}"
    context.on("request", lambda request: fetched.append(request.url))
    study = graded_study(output, f"{output}.", LONG_TALK, path=tmp_path / "gpt_vs_claude.tiebreak")
    page = open_page(study)
    shown_row(page)
    own = page.locator("#own")
    assert "gpt" not in page.content() and "call_Zx9" not in page.content()
    roles = ["System", "User", "Calls weather", "Result of weather", "Assistant"]
    assert page.locator("#fields .role").all_text_contents()[:5] == roles
    counts = {
        "h2": 1,
        "td": 6,
        "li": 3,
        "pre": 1,
        "pre .keyword": 4,
        "math": 3,
        "mfrac": 1,
        "img, a, .maths": 0,
    }
    assert {each: own.locator(each).count() for each in counts} == counts
    for written in ("$5 and $10", 'https://example.com/a_b "Prices"', "a chart", "<img src=x>.\nLast line"):
        assert written in own.inner_text()
    assert not [url for url in fetched if "chart" in url or "example" in url]

    for size in SCREENS:
        page.set_viewport_size(size)
        expect(page.locator("#fields .latest .text")).to_be_in_viewport(ratio=0.9)
        expect(page.locator("#item .above")).to_contain_text("earlier turns")
        for part in ("#own h2", "#outputs .below", "#classes", "#cant-tell"):
            expect(page.locator(part)).to_be_in_viewport(ratio=0.99)
        item, box = page.locator("#fields").bounding_box(), own.bounding_box()
        assert (box["x"] >= item["x"] + item["width"]) == (size != PHONE)
        assert box["height"] > 0.3 * size["height"]
        assert page.evaluate("document.documentElement.scrollWidth") == size["width"]
        assert directions(page, "#own .text > p")[-3:] == ["ltr", "rtl", "ltr"]
    own.evaluate("pane => pane.scrollTop = pane.scrollHeight")
    expect(page.locator("#outputs .below")).to_be_hidden()

    page.keyboard.press("r")
    expect(page.locator("#raw")).to_have_attribute("aria-pressed", "true")
    assert own.text_content().rstrip(".") == output.rstrip(".")
    assert directions(page, "#own p")[-2:] == ["rtl", "ltr"]
    page.locator("#raw").click()
    expect(own.locator("table")).to_have_count(1)


def test_two_conversations_open_level_and_marks_leave_their_formatting_whole(open_page):
    def said(earlier, text):
        return [*earlier, OPENAI[5], {"role": "assistant", "content": text}]

    other = MARKDOWN.replace("Team | $10", "Group | $12").replace("{2}", "{3}")
    page = open_page(
        graded_study(said(LONG_TALK[2:-1], MARKDOWN), said([OPENAI[4]], other), side_by_side=True)
    )
    shown_row(page)
    page.keyboard.press("d")
    expect(page.locator("#own td mark")).to_have_count(4)
    assert page.locator("#own :is(tr > mark, math mark)").count() == 0
    assert sorted(page.locator("#own mfrac mn.differs").all_text_contents())[-2:] == ["2", "3"]
    for size in SCREENS:
        page.set_viewport_size(size)
        left, right = page.locator("#own .latest [data-role=user]").all()
        expect(left).to_be_in_viewport(ratio=0.9)
        assert left.bounding_box()["y"] == right.bounding_box()["y"]


def test_outputs_that_are_made_to_hide_or_to_hang_are_shown_as_written(open_page):
    hiding = r"$\phantom{secret}$ $\def\a{\a\a}\a$ $\nonsense{b}$ $\href{/x}{y}$ "
    hiding += r"$\mathchoice{a}{b}{c}{d}$ $\ref{e}$ $5% off$ $a\\% b$"
    page = open_page(graded_study(hiding, f"{hiding}.", "[" * 60_000 + "*a " * 20_000))
    shown_row(page)
    expect(page.locator("#fields")).to_contain_text("[and 20,000 more characters]")
    assert page.locator("#own .maths").all_text_contents() == hiding.split()[:6]
    expect(page.locator("#own math")).to_have_text(["5%off", "a%b"])
    press(page, "1")


def test_a_rubric_is_shown_and_each_whole_grade_has_a_key(open_page):
    study = graded_study("Yes.", "No.", grade_range=(0, 10), rubric="Give **10** if it's right. <b>")
    page = open_page(study, stop_clock=True)
    expect(page.locator("#rubric-text")).to_have_text("Give 10 if it's right. <b>")
    for size in SCREENS:
        page.set_viewport_size(size)
        for part in ("#rubric strong", "#own p", "#classes button >> nth=0", "#between"):
            expect(page.locator(part)).to_be_in_viewport(ratio=0.99)
    page.keyboard.press("i")
    expect(page.locator("#rubric")).to_be_hidden()
    for keys in ("0", "7", "t", "/2.5\n"):
        look(page)
        press(page, keys)
    assert list(study.labels.values()) == [0, 7, 10, 2.5]

    # A number that is typed out goes to one output, although its first digit is a key.
    for typed in ("3.5", "10"):
        look(page)
        row = shown_row(page)
        page.keyboard.type(typed)
        expect(page.locator("#status")).to_have_text("Undone")
        expect(page.locator("#typed")).to_have_value(typed)
        assert shown_row(page) == row
        look(page)
        press(page, "\n")
    assert list(study.labels.values())[4:] == [3.5, 10]
    page.keyboard.press("h")
    expect(page.locator("#entries .tag")).to_have_text(["10", "3.5", "2.5", "10", "7", "0"])


def test_typos_use_up_no_keys_and_a_name_may_start_with_a_plus(open_page):
    study = naming_study()
    study.tell(range(11), ["+ve", *(f"typo {letter}" for letter in "abcdefghij")])
    study.withdraw(range(1, 11))
    page = open_page(study, stop_clock=True)
    for text in ("+ish", "2", "+ve"):
        look(page)
        press(page, f"{text}\n")
    for size in SCREENS[:3]:
        page.set_viewport_size(size)
        expect(page.locator("#classes button:visible")).to_have_text(["1+ve", "2+ish"])
        for part in ("#typed", "#classes button:visible >> nth=1", "#fields dd"):
            expect(page.locator(part)).to_be_in_viewport(ratio=0.99)
    look(page)
    page.keyboard.type("7\n")
    assert "No class matches" in page.locator("#typed").evaluate("box => box.validationMessage")
    assert list(study.labels.values()) == ["+ve", "+ish", "+ish", "+ve"]
