"""The report's picture of every cut's precision and recall."""

import numpy as np
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, NullLocator, PercentFormatter

from tiebreak.arrays import Floats, Integers
from tiebreak.claims.threshold.result import CutResult
from tiebreak.claims.threshold.scored import ScoredClaim
from tiebreak.report.charts import DASHED
from tiebreak.report.figures import ACCENT, COOL, GOOD, WARN, chart, panels
from tiebreak.report.parts.unseen_rows import UnseenRows
from tiebreak.study.settings import Progress

_CUTS = 200
_COLOURS = {"precision": ACCENT, "recall": COOL}
# Where the cut flags less than this share of the rows, an even axis would hide it.
_RARE = 0.1
_MOST_UNSEEN = 0.1


def band_chart(
    claim: ScoredClaim, progress: Progress, result: CutResult, promise: tuple[str, float] | None
) -> Markup | None:
    """None while there are no labels."""
    ordered, rows, rare = claim.ordered_scores, claim.rows, result.flagged < _RARE * claim.rows
    ranks = (np.geomspace if rare else np.linspace)(1, rows, _CUTS).round().astype(int)
    cuts = np.unique(ordered[-np.append(ranks, result.flagged or 1)])[::-1]
    flagged = rows - ordered.searchsorted(cuts)
    if (counts := claim.estimated_counts(progress, rows - flagged)) is None:
        return None
    whole = claim.estimated_counts(progress, [rows])
    assert whole is not None
    caught = whole[1] - counts[1]
    band = claim.curve(progress).band(cuts)
    if promise and not (claim.population and not claim.is_plain_sample):
        _narrow(getattr(band, promise[0]), flagged, promise, result, on_table=not claim.population)
    # A precision rests on the rows that are flagged, and a recall on all of them.
    unseen = UnseenRows(claim, progress)
    (in_all,), above = unseen.below([rows]), unseen.below([rows]) - unseen.below(rows - flagged)
    amid = unseen.is_amid_labels(rows - flagged)
    shown = amid & (above <= _MOST_UNSEEN * flagged), amid & (in_all <= _MOST_UNSEEN * rows)
    estimates = np.where(shown, [caught / flagged, caught / (whole[1][0] or np.nan)], np.nan)

    def tick(count: float, _: object) -> str:
        return f"{count:,.0f}" + (f"\n{ordered[-round(count)]:.4g}" if 1 <= count <= rows else "")

    def draw(first: Axes) -> None:
        both = panels(first)
        for axes, (name, colour), (low, high), guess in zip(
            both, _COLOURS.items(), band, estimates, strict=True
        ):
            axes.fill_between(flagged, low, high, color=colour, alpha=0.2, linewidth=0)
            if len(cuts) < _CUTS / 5:
                axes.vlines(flagged, low, high, color=colour, alpha=0.5)
            axes.plot(flagged, np.clip(guess, low, high), ":", color=colour, linewidth=1.5)
            if result.flagged:
                axes.axvline(result.flagged, color=GOOD, linewidth=1, linestyle=DASHED, label="Reported cut")
            if promise and promise[0] == name:
                axes.axhline(promise[1], color=WARN, linewidth=1, label="Promise")
            if rare:
                axes.set_xscale("log")
                axes.xaxis.set_minor_locator(NullLocator())
            else:
                axes.locator_params("x", nbins=5, integer=True)
            axes.set(title=name.capitalize(), ylim=(-0.02, 1.02), xlabel="Rows flagged, and the cut")
            axes.xaxis.set_major_formatter(FuncFormatter(tick))
            axes.yaxis.set_major_formatter(PercentFormatter(1))
        marks = {line.get_label(): line for axes in both for line in axes.lines}
        if named := [line for label, line in marks.items() if not str(label).startswith("_")]:
            first.figure.legend(handles=named, loc="outside upper right", ncols=2)

    return chart(draw, "Proved bands around the precision and the recall of each cut.", height=3.5)


def _narrow(
    limits: Floats, flagged: Integers, promise: tuple[str, float], result: CutResult, *, on_table: bool
) -> None:
    """So that the band of the promised measure does not gainsay the verdict."""
    (name, promised), (low, high) = promise, limits
    if result.status == "failed" and on_table:  # for new rows, that is only of the cuts tried
        np.minimum(high, np.maximum(low, promised), out=high)
    elif result.flagged:
        kept = flagged >= result.flagged if name == "recall" else flagged == result.flagged
        np.maximum(low, np.minimum(high, promised), out=low, where=kept)
