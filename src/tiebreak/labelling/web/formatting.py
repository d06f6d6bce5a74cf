"""Markdown as HTML that hides nothing that was written, and that loads and runs nothing.

Maths is only marked here. The page typesets it.
"""

import html
import time
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.rules_core import StateCore
from markdown_it.token import Token

from tiebreak.labelling.web import markdown_rules as rules
from tiebreak.labelling.web.colouring import coloured

_SECONDS = 0.5
_DEEPEST = 40


class _TooHard(Exception):
    pass


@lru_cache(256)
def formatted(texts: tuple[str, ...]) -> tuple[str | None, ...]:
    """None for a text that would take too long. They share one allowance, and the last goes first."""
    deadline = time.thread_time() + _SECONDS
    return tuple(reversed([_one(text, {"deadline": deadline}) for text in reversed(texts)]))


def _one(text: str, env: dict[str, float]) -> str | None:
    try:
        # A cell such as "> 50" or "- 3" is a value, and not a quotation or a list.
        if "\n" not in text.strip():
            return f"<p>{_MARKDOWN.renderInline(text, env)}</p>"
        return _MARKDOWN.render(text, env)
    except _TooHard:
        return None


def _within_limits(state: Any, *_: Any) -> bool:
    """A rule that matches nothing. Past its own limit on nesting, the parser would drop text."""
    if state.level > _DEEPEST or time.thread_time() > state.env["deadline"]:
        raise _TooHard
    return False


def _as_written(state: StateCore) -> None:
    """Items keep their own numbers and signs, and a paragraph the indentation of its first line."""
    lines = state.src.split("\n")
    for at, token in enumerate(state.tokens):
        if token.type == "list_item_open":
            token.attrSet(*(("value", token.info) if token.info else ("data-sign", token.markup)))
        elif token.type == "paragraph_open" and token.level == 0 and token.map:
            first, inline = lines[token.map[0]], state.tokens[at + 1]
            inline.content = first[: len(first) - len(first.lstrip(" \t"))] + inline.content
        elif alignment := token.attrs.pop("style", None):  # the page allows no inline style
            token.attrSet("class", str(alignment).removeprefix("text-align:"))
        token.hidden = False  # so that all text is in a block, which takes a direction


def _link_open(_: Any, tokens: Sequence[Token], at: int, *__: Any) -> str:
    return '<span class="link">['


def _link_close(_: Any, tokens: Sequence[Token], at: int, *__: Any) -> str:
    link = next(tokens[place] for place in range(at, -1, -1) if tokens[place].type == "link_open").attrs
    target = f'{link["href"]} "{link["title"]}"' if "title" in link else str(link["href"])
    return f']</span><span class="target" dir="ltr">({html.escape(target)})</span>'


def _fence(_: Any, tokens: Sequence[Token], at: int, __: Any, env: Any) -> str:
    info, code = tokens[at].info.strip(), tokens[at].content
    caption = f"<figcaption>{html.escape(info)}</figcaption>" if info else ""
    return (
        f'<figure dir="ltr">{caption}<pre><code>{coloured(code, info, env["deadline"])}</code></pre></figure>'
    )


def _maths(_: Any, tokens: Sequence[Token], at: int, *__: Any) -> str:
    return f'<span class="maths" dir="ltr">{html.escape(tokens[at].content)}</span>'


class _Parser(MarkdownIt):
    """A link is never followed, so its target is shown as it is, whatever it is."""

    def validateLink(self, url: str) -> bool:
        return True

    def normalizeLink(self, url: str) -> str:
        return url


def _parser() -> MarkdownIt:
    # The rules that are left out would hide text or spacing, or take what is indented for code.
    parser = _Parser("zero", {"maxNesting": 2 * _DEEPEST})
    parser.enable(["table", "fence", "blockquote", "hr", "list", "heading"])
    parser.enable(["backticks", "strikethrough", "emphasis", "link"])
    parser.block.ruler.before("table", "limits", _within_limits, {"alt": ["paragraph", "blockquote"]})
    parser.inline.ruler.before("text", "limits", _within_limits)
    rules.install(parser)
    parser.core.ruler.after("block", "as_written", _as_written)
    renderers = {"link_open": _link_open, "link_close": _link_close, "fence": _fence, "maths": _maths}
    for name, renderer in renderers.items():
        parser.add_render_rule(name, renderer)
    parser.parse("a", {"deadline": float("inf")})  # it compiles its rules at first use, unsafely for threads
    return parser


_MARKDOWN = _parser()
