"""Each model's own score, where models run on demand. The intervals hold together, with a δ of their own."""

from fractions import Fraction
from typing import TYPE_CHECKING

import numpy as np

from tiebreak.phrases import decimal, percent, sureness
from tiebreak.scales.runs import RunScale
from tiebreak.stats.own_means import OwnMeans
from tiebreak.study.result import Score
from tiebreak.study.settings import Progress

if TYPE_CHECKING:
    from tiebreak.claims.models import ModelsClaim

_STEPS = 500


def scores(claim: "ModelsClaim", scale: RunScale, progress: Progress) -> tuple[Score, ...]:
    """The model that was run most comes first."""
    losses, models = scale.losses(), np.arange(len(scale.models))
    losses.record(*claim.coded(progress.settings, progress.labels))
    draws, risk = claim.reads_draws, progress.settings.delta / (2 * len(models))
    order = claim.sample.of(claim.order()) if draws else claim.order()
    means = OwnMeans(losses, order, population=draws, steps=_STEPS, floor_risks=risk, ceiling_risk=risk)
    lows, highs = np.sort([means.floors(models), means.ceilings(models)], axis=0).tolist()
    estimates, runs = means.estimates(), scale.made(progress)

    def on_scale(steps: float) -> float:
        return scale.score(Fraction(steps) / _STEPS)

    found = (
        Score(
            model=scale.models[model],
            score=on_scale(np.clip(estimate * _STEPS, lows[model], highs[model]))
            if np.isfinite(estimate)
            else None,
            low=on_scale(lows[model]),
            high=on_scale(highs[model]),
            runs=int(runs[model]),
        )
        for model, estimate in enumerate(estimates.tolist())
    )
    return tuple(sorted(found, key=lambda each: (-each["runs"], -each["low"])))


def score_table(
    claim: "ModelsClaim", found: tuple[Score, ...], progress: Progress
) -> tuple[list[list[str]], str]:
    """With its headings first, and the note that goes under it."""
    named, (worst, best) = progress.settings.classes is not None, claim.options["grades"]
    digits = 3 if named else max(3 - int(np.floor(np.log10(best - worst))), 0)

    def text(value: float | None) -> str:
        return "" if value is None else (percent if named else decimal)(round(value, digits))

    lines = [
        [
            str(each["model"]),
            text(each["score"]),
            f"{text(each['low'])} to {text(each['high'])}",
            f"{each['runs']:,}",
        ]
        for each in found
    ]
    where = "new items like these" if claim.reads_draws else "these items"
    return [["model", f"{claim.scale.score_name} so far", "interval", "runs"], *lines], (
        f"The intervals are for {where}, and hold together with {sureness(progress.settings.delta)} "
        "confidence. A model is run only until the question is settled, so its own interval may be wide, and "
        "its mean so far has no guarantee."
    )
