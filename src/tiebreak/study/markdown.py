"""A result as a comment on a pull request. Every text in it stays text."""

import re
from collections.abc import Sequence

_MARKUP = re.compile(r"[\\`*_\[\]<>&|~$#]")
# A forge finds mentions, issues, links and emoji after it has undone escapes. A word joiner hides them.
_LIVE = re.compile(r"(?:[@#:]|www(?=\.)|gh(?=-\d))(?=\S)", re.IGNORECASE)


def escaped(text: str) -> str:
    return _LIVE.sub(r"\g<0>&NoBreak;", _MARKUP.sub(r"\\\g<0>", " ".join(text.split())))


def summary(
    heading: str,
    verdict: str,
    details: Sequence[str],
    tables: Sequence[Sequence[Sequence[str]]],
    notes: Sequence[str],
) -> str:
    bullets = "\n".join(f"- {escaped(each)}" for each in details)
    blocks = f"### {escaped(heading)}", escaped(verdict), bullets, *map(_table, tables), *map(escaped, notes)
    return "\n\n".join(filter(None, blocks))


def _table(table: Sequence[Sequence[str]]) -> str:
    lines = [f"| {' | '.join(map(escaped, cells))} |" for cells in table]
    if lines:
        lines.insert(1, "|---" * len(table[0]) + "|")
    return "\n".join(lines)
