"""Where the page departs from standard Markdown: it has maths, and leaves doubtful signs as they are."""

import re

from markdown_it import MarkdownIt, rules_block
from markdown_it.rules_block import StateBlock
from markdown_it.rules_inline import StateInline

_ENVIRONMENT = r"\\begin\{(?P<name>(?:equation|align|gather|multline)\*?)\}"
_IN_DOLLARS = (
    r"(?<![A-Za-z\d$])\$(?![\s,.;:)])"
    r"(?![\d,.]+ [a-z]{2,} )"  # $4 each
    r"(?:[^$\\\n`]|\\.){1,1000}"
    r"(?<![\s(=])(?<![^^_][-+*/])"  # $10=$
    r"\$(?![A-Za-z\d$({<])"
)
"""As in Pandoc, they hug their formula and touch no digit outside, so that prices are left alone."""
_MATHS = re.compile(
    r"\\\(.{1,4000}?\\\)|\\\[.{1,4000}?\\\]|(?<!\$)\$\$[^$]{1,4000}\$\$(?!\$)"
    rf"|{_IN_DOLLARS}"
    rf"|{_ENVIRONMENT}.{{1,4000}}?\\end\{{(?P=name)\}}",
    re.DOTALL,
)
_LITERAL = re.compile(
    r"\\[^\w\s]"  # a path or a pattern needs its backslashes
    r"|_+"  # __init__
    r"|(?<=[A-Za-z\d)\]%])\*++(?=[A-Za-z\d(\[$]|\.\d)"  # 2*3*4
    r"|(?<=[\w)\].])\*(?=[\w\\])"  # the same in any script, and .*a or [a-z]*\d in a pattern
    r"|(?<=[(/.])\*++(?=[),/])|(?<![^\s/(])\*++(?=\.\w|/)",  # count(*), **/*.py
)
_CELL_WALL = re.compile(r"(?<!\\)\|")
_ENDS_OTHERS = ["paragraph", "blockquote"]


def install(parser: MarkdownIt) -> None:
    parser.inline.ruler.before("backticks", "maths", _inline_maths)
    parser.inline.ruler.before("backticks", "literal", _literal)
    parser.block.ruler.before("table", "maths", _block_maths, {"alt": _ENDS_OTHERS})
    parser.block.ruler.at("table", _table, {"alt": ["paragraph"]})
    parser.block.ruler.at("list", _list, {"alt": _ENDS_OTHERS})
    parser.block.ruler.at("heading", _heading, {"alt": _ENDS_OTHERS})
    parser.block.ruler.at("blockquote", _quotation, {"alt": [*_ENDS_OTHERS, "list"]})


def _inline_maths(state: StateInline, silent: bool) -> bool:
    if not (found := _MATHS.match(state.src, state.pos, state.posMax)):
        return False
    if not silent:
        state.push("maths", "", 0).content = found[0]
    state.pos = found.end()
    return True


def _literal(state: StateInline, silent: bool) -> bool:
    if not (found := _LITERAL.match(state.src, state.pos, state.posMax)):
        return False
    if not silent:
        state.pending += "$" if found[0] == r"\$" else found[0]
    state.pos = found.end()
    return True


def _block_maths(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Its lines may start with a minus or a plus, and are no list."""
    found = _MATHS.match(state.src, state.bMarks[start] + state.tShift[start])
    if not found or found[0].startswith(r"\(") or "\n" not in found[0]:
        return False
    last = start + found[0].count("\n")
    if last >= end or state.src[found.end() : state.eMarks[last]].strip():
        return False
    if not silent:
        state.push("maths", "", 0).content = "\n".join(_line(state, at) for at in range(start, last + 1))
        state.line = last + 1
    return True


def _table(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """One with a row that is wider than its head stays text, since the cells beyond would be dropped."""
    before = len(state.tokens)
    if not rules_block.table(state, start, end, silent):
        return False
    if silent:
        return True
    cells = [len(_CELL_WALL.findall(_line(state, at).strip()[1:-1])) for at in range(start, state.line)]
    if max(cells) < sum(token.type == "th_open" for token in state.tokens[before:]):
        return True
    del state.tokens[before:]
    state.line = start
    return False


def _list(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """However far it is indented. The standard stops at the depth of code."""
    outer, state.listIndent = state.listIndent, -1
    found = rules_block.list_block(state, start, end, silent)
    state.listIndent = outer
    return found


def _heading(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """One that is indented is a comment in code."""
    return state.sCount[start] == state.blkIndent and rules_block.heading(state, start, end, silent)


def _quotation(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Not >50K, or Python's >>>."""
    return _line(state, start)[:2] in (">", "> ") and rules_block.blockquote(state, start, end, silent)


def _line(state: StateBlock, line: int) -> str:
    return state.src[state.bMarks[line] + state.tShift[line] : state.eMarks[line]]
