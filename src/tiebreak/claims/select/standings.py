"""How each of `select`'s models stands against the reported one."""

import math
from functools import cache
from typing import TYPE_CHECKING

from tiebreak.claims.pairs import PairReading
from tiebreak.claims.select.result import Standing
from tiebreak.study.settings import Progress

if TYPE_CHECKING:
    from tiebreak.claims.select.claim import SelectClaim


def own_risk(delta: float) -> float:
    """The chance that any range misses, besides that of the gap which limits them."""
    return min(delta, (1 - delta) / 2)


def standings(
    claim: "SelectClaim", progress: Progress, best: int, leads: list[float]
) -> tuple[Standing, ...]:
    """The reported model, and then the others from the closest. None is further ahead than its `leads`."""
    names, (rows, codes) = claim.scale.models, claim.coded(progress.settings, progress.labels)
    # The labels chose the reported model, so every pair of models needs a share of the risk.
    risk = own_risk(progress.settings.delta) / max(math.comb(len(names), 2), 1)

    @cache
    def reading(stage: int) -> PairReading:
        """A newcomer may have been tuned on the labels from before its stage."""
        told, own = claim.compared(stage), rows < claim.stages[stage].scale.units.count
        told.record(rows[own], codes[own])
        return PairReading(told, best)

    def stage_of(model: int) -> int:
        return sum(len(each.scale.models) <= max(model, best) for each in claim.stages)

    loss, rivals = claim.estimated_loss(reading(stage_of(best))), []
    pairs = {each: reading(stage_of(each)).against(each, risk) for each in range(len(names)) if each != best}
    for model, pair in sorted(pairs.items(), key=lambda each: (each[1].mean, each[1].high)):
        # For new rows in clusters, the pair's own limits are only for the table.
        is_in_scope = not claim.population or claim.reads_draws_of(claim.sample_at(stage_of(model)))
        low = max(pair.low if is_in_scope else -1, 0.0 - leads[model])
        high = max(pair.high if is_in_scope else 1, low)
        behind = None if pair.estimate is None else min(max(pair.estimate, low), high)
        rivals.append(
            Standing(
                model=names[model],
                score=None if loss is None or behind is None else claim.scale.estimated_score(loss + behind),
                behind=behind,
                low=low,
                high=high,
                differing=pair.differing,
                labelled=pair.labelled,
            )
        )
    score = None if loss is None else claim.scale.estimated_score(loss)
    return Standing(model=names[best], score=score, behind=0, low=0, high=0, differing=0, labelled=0), *rivals
