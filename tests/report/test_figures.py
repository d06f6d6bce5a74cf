import re
from xml.etree import ElementTree

import matplotlib

from tiebreak.report.figures import ACCENT, chart

AWKWARD = ["$\\frac{$", "$x^2$", "<script>alert(1)</script>", f"fill: {ACCENT}", "模型 & «b»"]


def draw(axes):
    axes.plot(range(5), [1, 10, 100, 1000, 10_000], "o-")
    axes.set_yscale("log")
    axes.set_xticks(range(5), AWKWARD)


def test_text_stays_text_and_log_axes_show_no_formula():
    drawings = str(chart(draw, '"><b>')).replace("xlink:", "")
    wide, narrow = ElementTree.fromstring(f"<figure>{drawings}</figure>")
    for svg in (wide, narrow):
        assert [text.text for text in svg.iter("text")] == [*AWKWARD, "1", "10", "100", "1,000", "10,000"]
        assert svg.get("aria-label") == '"><b>'


def test_output_is_stable_whatever_the_users_own_settings():
    first = chart(draw, "a")
    with matplotlib.rc_context({"text.usetex": True, "lines.linewidth": 9}):
        assert chart(draw, "a") == first


def test_colours_follow_the_page_and_two_charts_share_no_id():
    first, second = (str(chart(draw, description)) for description in "ab")
    assert "var(--accent)" in first
    assert not re.search(r'style="[^"]*#', first)
    ids = re.findall(r' id="([^"]*)"', first + second)
    assert len(set(ids)) == len(ids) > 0
