"""Markdown on its way to the page."""

import html
import random
import re
from collections import Counter

import pytest
from llm_outputs import MARKDOWN

from tiebreak.labelling.web import formatting
from tiebreak.labelling.web.formatting import formatted


def page(text):
    return formatted((text,))[0]


def seen(text):
    return html.unescape(re.sub("<[^>]*>", "", re.sub(r'<li value="(\d+)">', r"\1", page(text))))


def formulas(text):
    return [html.unescape(each) for each in re.findall('class="maths"[^>]*>([^<]*)', page(text))]


@pytest.mark.parametrize(
    "text",
    [
        *(
            "snake_case_name __init__ _x_",
            "2*3*4 and 2**3**4",
            "30%*$40 = 30*.01*40",
            "(a+b)*(c+d)*(e)",
            "count(*), sum(*)",
            "α*β*γ, 价格*数量*2",
            r".*foo.* [a-z]*\d*",
        ),
        *("**/*.py or src/**/*.js", r"\\server\share\*.txt \d+\.\d+", "&lt; &#65; <b>a</b> <http://a.b>"),
        *(
            ">50K",
            "> 5",
            "- 3",
            "# of rooms",
            "1.",
            "---",
            ">>> f()\n3",
            "Title\n===",
            "[1]: http://a.b\n[1]",
        ),
        "    if x:\n        # why\n        y()",
        "| a |\n|---|\n| b | c |",
    ],
)
def test_what_only_looks_like_markdown_stays_as_it_is(text):
    assert page(text).strip() == f"<p>{html.escape(text)}</p>"


@pytest.mark.parametrize(
    "text",
    [
        "$5 and $10",
        "$5-$10",
        "$10=$<<5*2=10>>10",
        "$4 each, so 2*$.50",
        "5$ or 10$",
        "US$5, CA$7",
        "$HOME/$USER",
        "($5) or ($)",
        "`$a$`",
        r"\$a\$",
    ],
)
def test_prices_and_variables_are_no_maths(text):
    assert formulas(text) == []


def test_maths_is_found_whole():
    written = ["$x *y* z$", r"\( a<b \)", r"\[c\]", "$$d$$", "$5n$", "$0^+$"]
    assert formulas("It costs $5, so " + ", ".join(written)) == written
    for opening, closing in [("$$", "$$"), (r"\[", r"\]"), (r"\begin{align*}", r"\end{align*}")]:
        assert formulas(f"1. So:\n   {opening}\n   a\n   - b\n   {closing}\n2. Done") == [
            f"{opening}\na\n- b\n{closing}"
        ]


def test_an_indented_list_is_a_list_and_keeps_its_numbers():
    found = page("Steps:\n\n    3. one\n    7. two\n        - three")
    assert re.findall("<(?:li|code)[^>]*>", found) == [
        '<li value="3">',
        '<li value="7">',
        '<li data-sign="-">',
    ]


def test_no_letter_is_lost_and_no_markup_gets_through():
    pieces = [
        *re.findall(r"\s+|\w+|.", MARKDOWN),
        "\n\n",
        "\n> ",
        "\n```",
        "\n|-|-|\n",
        "](",
        "~~",
        "$$",
        "\n1. ",
    ]
    pieces += ['"><script>', "[x](javascript:y 'z')", "\n[x]: y", "<!-- x -->"]
    tags = (
        "p|h[1-6]|[uo]l|li|blockquote|hr|table|thead|tbody|t[rhd]|strong|em|s|code|pre|figure|figcaption|span"
    )
    harmless = re.compile(rf'</?({tags})( (class|dir|value|start|data-sign)="[\w*+-]*")*>')
    chance = random.Random(0)
    for text in [MARKDOWN, *("".join(chance.choices(pieces, k=40)) for _ in range(300))]:
        assert not Counter(filter(str.isalnum, text)) - Counter(seen(text)), text
        assert "<" not in harmless.sub("", page(text)), text


def test_what_is_too_deep_or_too_slow_is_left_raw(monkeypatch):
    assert page("a\n" + "> " * 200 + "b") is None
    monkeypatch.setattr(formatting, "_SECONDS", -1)
    assert formatted(("*slow*", "too\n*slow*")) == (None, None)
