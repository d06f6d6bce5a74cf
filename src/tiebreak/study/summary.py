"""A result at a glance: its headline figures, and the card that a notebook shows."""

from decimal import ROUND_CEILING
from html import escape
from typing import Any, NamedTuple

from tiebreak.phrases import decimal, percent, rounded, sureness

STATUS_WORDS = {
    "certified": "Certified",
    "running": "Not certified yet",
    "conditional": "Not certified: conditional",
    "failed": "Failed",
    "budget": "Not certified: budget spent",
    "exhausted": "Not certified: too few rows",
}
_COLOURS = {"certified": "#1a9c6b", "failed": "#d64545"}


def shown_bound(bound: float, target: float) -> float:
    """The one rule for showing a bound: up to three digits, but never past a target that it meets."""
    shown = rounded(bound, 3)
    return target if bound <= target < shown else shown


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

    @property
    def is_met(self) -> bool:
        return self.bound >= self.target if self.is_floor else self.bound <= self.target

    def text(self, value: float) -> str:
        return percent(value) if self.is_share else decimal(value)

    def limit_text(self, value: float, rounding: str = ROUND_CEILING) -> str:
        """To three digits, rounded so as to claim less."""
        return self.text(rounded(value, 3, rounding))

    @property
    def bound_text(self) -> str:
        sign = -1 if self.is_floor else 1
        return self.text(sign * shown_bound(sign * self.bound, sign * self.target) + 0.0)


def key_figures(result: Any) -> list[KeyFigure]:
    measured = result.measure
    target = ", ".join(filter(None, [measured.unit, f"target {measured.text(measured.target)}"]))
    rows = f"{result.rows:,} {result.row_noun}"
    return [
        KeyFigure(
            f"{measured.name.capitalize()} at {'least' if measured.is_floor else 'most'}",
            measured.bound_text,
            target,
        ),
        KeyFigure("Confidence", sureness(result.delta), f"δ = {decimal(result.delta)}"),
        KeyFigure(f"{result.label_noun.capitalize()}s used", f"{result.labels_used:,}", f"for {rows}"),
    ]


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
