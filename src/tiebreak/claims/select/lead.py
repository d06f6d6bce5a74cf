"""A newcomer's lead, apart for the rows that it may have been tuned on and for the rest."""

from decimal import ROUND_FLOOR
from typing import TYPE_CHECKING

import numpy as np

from tiebreak.phrases import counted, decimal, quoted, rounded
from tiebreak.stats.comparisons import Comparisons
from tiebreak.stats.counts import count_pairs
from tiebreak.stats.proof import Terms, least_limit
from tiebreak.stats.stakes import FOR_POOL, FOR_POPULATION
from tiebreak.study.settings import Progress

if TYPE_CHECKING:
    from tiebreak.claims.select.claim import SelectClaim

# Of the scale. An interval that is narrower is shown as one number.
_EXACT = 0.0005


def newcomers_lead(claim: "SelectClaim", progress: Progress, model: int) -> str:
    """A sentence, if the model came with an addition and was not declared untuned. It has a δ of its own."""
    stage = next(each for each in claim.stages if model < len(each.scale.models))
    if not stage.earlier or stage.follows or not len(stage.facts):
        return ""
    settings, names = progress.settings, stage.scale.models
    on_table = claim.in_other_scope(settings)[0] if claim.population else claim
    rows, labels = claim.coded(settings, progress.labels)
    own = rows < stage.scale.units.count

    def told(scoped: "SelectClaim") -> Comparisons:
        found = scoped.compared(stage.number)
        found.record(rows[own], labels[own])
        found.shares = np.ones_like(found.shares)
        return found

    noun = "points" if claim.yardstick.in_points else "per row"

    def lead(part: Comparisons) -> str:
        risk = settings.delta / (4 * (len(names) - stage.earlier))
        terms = Terms(
            0, risk, FOR_POPULATION if part.population else FOR_POOL, claim.options["design_epsilon"]
        )
        new, old = (part.assertions(each, worst_case=True) for each in (model, stage.incumbent))
        unit = float(claim.yardstick.number(1))
        low, high = -unit * least_limit(new, old, terms), unit * least_limit(old, new, terms)
        ends = decimal(rounded(low, 2, ROUND_FLOOR)), decimal(rounded(high, 2))
        return f"{decimal(float(f'{low:.3g}')) if high - low < _EXACT * unit else ' to '.join(ends)} {noun}"

    whole = told(on_table)
    before = np.isin(np.arange(whole.losses.answers.shape[1]), whole.losses.items(stage.facts))
    counts = count_pairs(whole.losses, np.flatnonzero(before))
    rest = whole.part(~before, whole.counts.less(counts))
    if claim.population and claim.reads_draws_of(claim.sample_at(stage.number)):
        rest = told(claim)
    return (
        f"{quoted(names[model])} came later, and may have been tuned on the labels. Its lead over "
        f"{quoted(names[stage.incumbent])} is {lead(whole.part(before, counts))} on the "
        f"{counted(counts.rows, claim.units.words.item)} labelled before it came, and {lead(rest)} on the "
        "rest."
    )
