"""A result at a glance: its headline figures, and the card that a notebook shows."""

from html import escape
from typing import Any, NamedTuple

from tiebreak.phrases import capitalised, decimal, percent, sureness
from tiebreak.study.yardstick import Yardstick, shown_bound

STATUS_WORDS = {
    "certified": "Certified",
    "running": "Not certified yet",
    "conditional": "Not certified: conditional",
    "failed": "Failed",
    "budget": "Not certified: budget spent",
    "exhausted": "Not certified: too few rows",
}
_COLOURS = {"certified": "#1a9c6b", "failed": "#d64545"}


class KeyFigure(NamedTuple):
    name: str
    value: str
    remark: str


class Measure(NamedTuple):
    """What a result bounds."""

    name: str
    bound: float
    target: float
    is_share: bool
    """Whether it is a share of the rows, and not a cost or a loss per row."""
    gauge: str = "Certified gap"
    """The bound's title for a labeller."""
    unit: str = ""
    """What it is measured in, unless it is a share."""
    is_floor: bool = False
    """Whether the bound has to rise to its target."""
    yardstick: Yardstick | None = None
    """If it is a difference that reads in points."""
    title: str = ""
    """What goes before the bound on a card, unless that is its name and "at most"."""

    @property
    def is_met(self) -> bool:
        return self.bound >= self.target if self.is_floor else self.bound <= self.target

    def text(self, value: float) -> str:
        if self.yardstick:
            return self.yardstick.amount(value)
        return percent(value) if self.is_share else decimal(value)

    @property
    def bound_text(self) -> str:
        if self.yardstick:
            return self.text(self.yardstick.up(self.bound, self.target))
        sign = -1 if self.is_floor else 1
        return self.text(sign * shown_bound(sign * self.bound, sign * self.target) + 0.0)

    @property
    def says_nothing(self) -> bool:
        """Whether the bound is one that nothing could pass."""
        if self.yardstick:
            return self.yardstick.up(self.bound, self.target) >= self.yardstick.widest
        return self.is_share and (
            self.bound <= 0 if self.is_floor else shown_bound(self.bound, self.target) >= 1
        )

    @property
    def figure(self) -> KeyFigure:
        title = self.title or f"{capitalised(self.name)} at {'least' if self.is_floor else 'most'}"
        unit = "" if self.yardstick else self.unit
        return KeyFigure(
            title, self.bound_text, ", ".join(filter(None, [unit, f"target {self.text(self.target)}"]))
        )


def key_figures(result: Any) -> list[KeyFigure]:
    findings, rows = result.findings, f"{result.rows:,} {result.row_noun}"
    return [
        *findings,
        *[KeyFigure("Confidence", sureness(result.delta), "in what is proved")] * bool(findings),
        KeyFigure(f"{result.label_noun.capitalize()}s used", f"{result.labels_used:,}", f"for {rows}"),
    ]


def without_empty_columns(table: list[list[str]]) -> list[list[str]]:
    """The first line has the headings."""
    columns = (column for column in zip(*table, strict=True) if any(column[1:]))
    return [list(cells) for cells in zip(*columns, strict=True)]


def notebook_card(result: Any) -> str:
    """Styled inline and from the text's own colour, so that it suits any notebook's theme."""
    colour = _COLOURS.get(result.status, "#c98200")
    figures = "".join(
        f'<div><div style="opacity:.7;font-size:.85em">{escape(figure.name)}</div>'
        f'<b style="font-size:1.4em">{escape(figure.value)}</b> '
        f'<span style="opacity:.7;font-size:.85em">{escape(figure.remark)}</span></div>'
        for figure in key_figures(result)
    )
    warnings = "".join(
        f'<div style="margin-top:.5em">⚠ {escape(text)}</div>' for text in result.later_warnings
    )
    caution = f'<div style="margin-bottom:.5em">⚠ {escape(result.caution)}</div>' * bool(result.caution)
    # The classes keep a notebook from typesetting whatever stands between two dollar signs.
    return (
        '<div class="tex2jax_ignore mathjax_ignore" style="max-width:46em;padding:.9em 1.2em;line-height:1.5;'
        f'overflow-wrap:anywhere;border:1px solid #8884;border-left:4px solid {colour};border-radius:8px">'
        f'{caution}<b style="color:{colour}">{STATUS_WORDS[result.status]}</b>'
        f'<div style="display:flex;flex-wrap:wrap;gap:.5em 2.5em;margin:.5em 0 .7em">{figures}</div>'
        f"<div>{escape(result.statement)}</div>{warnings}</div>"
    )
