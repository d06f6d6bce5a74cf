"""Saying who holds which rows."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from tiebreak.cli.output import command
from tiebreak.phrases import counted, listed, quoted
from tiebreak.study.handing import holds_of, must_wait
from tiebreak.study.holds import Hold
from tiebreak.study.loop import Loop, claim_of
from tiebreak.study.result import Result

_IDS_TO_LIST = 10


def rows_out(study: Loop[Any], result: Result) -> list[str]:
    """Who has rows that a running study has handed out, and which of them hold up the proof."""
    holds = list(holds_of(study).values()) if result.status == "running" else []
    if not holds:
        return []
    words = claim_of(study).units.words
    lines = [f"Out for {words.labelling}:", *(_line(study, hold, hold.all_rows) for hold in holds)]
    if must_wait(study):
        lines += [f"The study must wait for these: it has no other {words.unit} to give out for now."]
    elif waiting := having(study, study.waiting_on(), holds):
        lines += [
            f"Some {words.label}s cannot count until these earlier {words.unit}s are answered:",
            *waiting,
        ]
    if named := [hold for hold in holds if hold.name]:
        longest = max(named, key=lambda hold: hold.until)
        lines += [
            f"To release a sheet's or a {words.labeller}'s {words.unit}s (late answers are still kept):",
            command(
                "ask", study.path, "--recall", _place(longest) if longest.kind == "sheet" else longest.name
            ),
        ]
    return lines


def having(study: Loop[Any], rows: Iterable[int], holds: Iterable[Hold]) -> list[str]:
    """A line for each holder of some of these rows."""
    wanted = set(rows)
    shares = [(hold, [row for row in hold.rows if row in wanted]) for hold in holds]
    return [_line(study, hold, share) for hold, share in shares if share]


def _line(study: Loop[Any], hold: Hold, rows: list[int]) -> str:
    names = {
        "sheet": str(_place(hold)),
        "seat": f"{hold.name}, in a tab or terminal" if hold.name else "A tab or terminal",
        "oracle": hold.holder,
    }
    ids = listed([quoted(name) for name in study.ids[rows]], _IDS_TO_LIST)
    count = counted(len(rows), claim_of(study).units.words.unit)
    return f"  {names[hold.kind]}: {count} ({ids}), until {hold.until_text}"


def _place(sheet: Hold) -> Path:
    path, here = Path(sheet.name), Path().resolve()
    return path.relative_to(here) if path.is_relative_to(here) else path
