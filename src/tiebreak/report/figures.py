"""Charts as inline SVG that follows the page's light or dark colours."""

import io
import re
import textwrap
import warnings
from collections.abc import Callable
from typing import Any

import matplotlib.style
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogFormatter, NullFormatter

# Draw with these colours only: each becomes the variable of the same name in page.css.
TEXT, QUIET, LINE, PANEL = "#181a26", "#5f6478", "#e1e2ea", "#ffffff"
ACCENT, GOOD, WARN, BAD, COOL = "#4f46e5", "#0b7a53", "#b26a00", "#b42323", "#0e7fa8"
SERIES = (ACCENT, WARN, GOOD, BAD, COOL, QUIET)
_VARIABLES = {
    TEXT: "text",
    QUIET: "quiet",
    LINE: "line",
    PANEL: "panel",
    ACCENT: "accent",
    GOOD: "good",
    WARN: "warn",
    BAD: "bad",
    COOL: "cool",
}

# In inches. On a screen 390 px across, text drawn at the narrow width comes out at 11 px.
_WIDE, _NARROW, _LEGEND_LINE, _SECOND_PANEL = 8.4, 3.9, 0.2, 2
_NARROW_TITLE = 40

_STYLE: dict[str, Any] = {
    "text.parse_math": False,
    "svg.fonttype": "none",
    "font.size": 9.5,
    "text.color": TEXT,
    "figure.constrained_layout.use": True,
    "axes.prop_cycle": f"cycler(color={SERIES})",
    "axes.edgecolor": LINE,
    "axes.labelcolor": QUIET,
    "axes.labelpad": 7,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.spines.left": False,
    "axes.grid": True,
    "axes.grid.axis": "y",
    "axes.axisbelow": True,
    "axes.titlesize": 10,
    "axes.titlelocation": "left",
    "grid.color": LINE,
    "lines.linewidth": 2,
    "lines.markersize": 4.5,
    "legend.frameon": False,
    "xtick.color": LINE,
    "xtick.labelcolor": QUIET,
    "ytick.labelcolor": QUIET,
    "xtick.minor.size": 0,
    "ytick.major.size": 0,
    "ytick.minor.size": 0,
}


def chart(draw: Callable[[Axes], object], description: str, height: float = 3) -> Markup:
    """The SVG of what `draw` puts on one pair of axes. The same drawing always gives the same text.

    It is drawn twice, since a wide chart's text cannot be read on a phone. The page shows the one that fits.
    `description` is read out by screen readers. `height` is in inches. No text is ever parsed as a formula.
    """
    return Markup().join(_drawing(draw, description, kind, height) for kind in ("wide", "narrow"))


def is_narrow(axes: Axes) -> bool:
    """Whether this is the drawing for a phone."""
    return axes.figure.bbox.width <= _NARROW * axes.figure.dpi + 1


def add_legend(axes: Axes) -> None:
    """Beside the axes, or below them on a phone."""
    if is_narrow(axes):
        legend = axes.figure.legend(loc="outside lower left")
        _grow(axes, _LEGEND_LINE * len(legend.get_texts()))
    else:
        axes.legend(loc="center left", bbox_to_anchor=(1, 0.5))


def panels(first: Axes) -> tuple[Axes, Axes]:
    """Two pairs of axes in place of one: side by side, or one above the other on a phone."""
    if is_narrow(first):
        _grow(first, _SECOND_PANEL)
    grid = first.figure.add_gridspec(*((2, 1) if is_narrow(first) else (1, 2)))
    first.set_subplotspec(grid[0])
    return first, first.figure.add_subplot(grid[1])


def _grow(axes: Axes, inches: float) -> None:
    assert isinstance(axes.figure, Figure)
    axes.figure.set_figheight(axes.figure.get_figheight() + inches)


def _drawing(draw: Callable[[Axes], object], description: str, kind: str, height: float) -> Markup:
    output = io.StringIO()
    style = _STYLE | {"svg.hashsalt": f"{kind} {description}".encode(errors="replace").decode()}
    with matplotlib.style.context(["default", style]), warnings.catch_warnings():
        # The browser draws the text, in its own fonts.
        warnings.filterwarnings("ignore", "Glyph|Matplotlib currently does not support")
        figure = Figure(figsize=(_WIDE if kind == "wide" else _NARROW, height))
        draw(axes := figure.add_subplot())
        if kind == "narrow":
            axes.set_title(textwrap.fill(axes.get_title("left"), _NARROW_TITLE))
        _plain_log_ticks(figure)
        figure.savefig(output, format="svg", transparent=True)
    svg = output.getvalue()
    drawing = re.sub(r"<[^>]*>", lambda tag: _themed(tag[0]), svg[svg.index("</defs>") + len("</defs>") :])
    opening = Markup('<svg class="chart {}" viewBox="0 0 {:g} {:g}" role="img" aria-label="{}">')
    return opening.format(kind, *72 * figure.get_size_inches(), description) + Markup(drawing)


def _plain_log_ticks(figure: Figure) -> None:
    """Matplotlib's own labels for a logarithmic axis are formulas."""
    for axis in (axis for axes in figure.axes for axis in (axes.xaxis, axes.yaxis)):
        if isinstance(axis.get_major_formatter(), LogFormatter):
            axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,.9g}"))
        if isinstance(axis.get_minor_formatter(), LogFormatter):
            axis.set_minor_formatter(NullFormatter())


def _themed(tag: str) -> str:
    """A tag with the page's colours and font, and without the ids that every chart would repeat."""
    tag = re.sub(r'^<g id="[^"]*"', "<g", tag)
    tag = re.sub(r"font-family: [^;\"]*", "font-family: inherit", tag)
    for colour, name in _VARIABLES.items():
        tag = tag.replace(f": {colour}", f": var(--{name})")
    return tag
