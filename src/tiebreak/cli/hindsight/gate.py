"""The true differences behind a rehearsal."""

from typing import Any

import numpy as np

from tiebreak.api.study import Study
from tiebreak.claims.gate.claim import GateClaim, gate_losses
from tiebreak.claims.gate.result import GateResult
from tiebreak.claims.metrics.claim import MetricClaim
from tiebreak.cli.files.models_file import ModelsFile
from tiebreak.cli.hindsight.metrics import true_metric
from tiebreak.phrases import counted, listed, quoted
from tiebreak.study.loop import claim_of, space_of


def true_differences(source: ModelsFile, study: Study[Any], result: GateResult) -> str:
    claim, space = claim_of(study), space_of(study)
    if isinstance(claim, MetricClaim):
        return true_metric(source, study, claim)
    assert isinstance(claim, GateClaim)
    losses = gate_losses(claim.scale)
    items = np.flatnonzero(losses.answers[0] != losses.answers[1])
    units = losses.open_among(losses.units(slice(None), items))
    losses.record(units, space.codes(list(map(space.match, source.oracle()(study, units.tolist())))))
    extra = np.zeros(losses.answers.shape[1])
    low, high, _, unknown = losses.limits(items)
    unjudged = unknown.any(axis=0).sum() // claim.scale.ways
    extra[items] = (high[1] - low[0]) * ~unknown.any(axis=0) / losses.steps

    stick = result.yardstick
    lines = [
        f"By the whole truth column, {quoted(result.candidate)} is "
        f"{stick.stands(stick.exact(extra.mean()), quoted(result.baseline))}"
        f"{' overall' * bool(result.segments)}."
    ]
    if claim.segments is not None:
        means = np.bincount(claim.segments, extra) / np.bincount(claim.segments)
        worst = np.argsort(-means, kind="stable")
        each = [
            f"{quoted(result.segments[place]['name'])} {stick.side(stick.exact(means[place]))}"
            for place in worst
        ]
        lines += [f"By segment: {listed(each)}."]
    if unjudged:
        lacking = "no truth, or no answer from the baseline" if claim.unanswered else "no truth"
        lines += [f"That counts a tie on {counted(int(unjudged), claim.units.words.item)} with {lacking}."]
    return " ".join(lines)
