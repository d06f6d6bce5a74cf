"""Using the labelling page as a person would. The fixtures are in web/conftest.py."""

import pytest
from playwright.sync_api import expect

# Nothing waits this long unless it fails, so a busy machine can take its time.
PATIENCE_SECONDS = 90
expect.set_options(timeout=1000 * PATIENCE_SECONDS)

LAPTOP = {"width": 1366, "height": 768}
SIDEWAYS = {"width": 844, "height": 390}
PHONE = {"width": 390, "height": 844}
PAPER = {"width": 673, "height": 1000}  # A4, within its margins


def glance(page):
    """Skip the moment for which a new row takes no key."""
    page.evaluate(
        "() => { const now = performance.now.bind(performance); performance.now = () => now() + 200 }"
    )


def shown_row(page):
    row = int(page.locator("#row[aria-busy=false]:not([hidden])").get_attribute("data-row"))
    glance(page)
    return row


def press(page, keys, status="Saved"):
    glance(page)
    page.keyboard.type(keys)
    expect(page.locator("#status")).to_have_text(status)


def look(page):
    """Take a second over what is on show, by a page's stopped clock."""
    shown_row(page)
    page.clock.run_for(1000)


def print_preview(page, **media):
    if page.context.browser.browser_type.name == "firefox":
        pytest.skip("Firefox cannot be told to show a page as it would print it.")
    page.emulate_media(media="print", **media)


def broken_words(page, selector):
    """The words and numbers in these elements that run over the end of a line."""
    return page.locator(selector).evaluate_all(
        r"""elements => elements.flatMap(element => {
            const texts = document.createTreeWalker(element, NodeFilter.SHOW_TEXT), broken = [];
            while (texts.nextNode()) {
                for (const word of texts.currentNode.data.matchAll(/\S+/g)) {
                    const range = new Range();
                    range.setStart(texts.currentNode, word.index);
                    range.setEnd(texts.currentNode, word.index + word[0].length);
                    const lines = new Set([...range.getClientRects()].map(box => box.top));
                    if (lines.size > 1) broken.push(word[0]);
                }
            }
            return broken;
        })"""
    )
