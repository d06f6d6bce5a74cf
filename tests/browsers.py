"""Using the labelling page as a person would. The fixtures are in web/conftest.py."""

from playwright.sync_api import expect

# Nothing waits this long unless it fails, so a busy machine can take its time.
PATIENCE_SECONDS = 90
expect.set_options(timeout=1000 * PATIENCE_SECONDS)

PHONE = {"width": 390, "height": 844}


def shown_row(page):
    return int(page.locator("#row[aria-busy=false]:not([hidden])").get_attribute("data-row"))


def press(page, keys, status="Saved"):
    page.keyboard.type(keys)
    expect(page.locator("#status")).to_have_text(status)


def look(page):
    """Take a second over what is on show, by a page's stopped clock."""
    shown_row(page)
    page.clock.run_for(1000)
