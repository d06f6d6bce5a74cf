"""The true differences behind a rehearsal. None of this reaches the study."""

from typing import Any

import numpy as np

from tiebreak.api.study import Study
from tiebreak.claims.gate.claim import GateClaim, gate_marks
from tiebreak.claims.gate.result import GateResult
from tiebreak.cli.files.answers_file import AnswersFile
from tiebreak.phrases import counted, listed, quoted
from tiebreak.stats.totals import differences
from tiebreak.study.loop import claim_of, space_of


def true_differences(source: AnswersFile, study: Study[Any], result: GateResult) -> str:
    claim, space = claim_of(study), space_of(study)
    assert isinstance(claim, GateClaim)
    marks = gate_marks(claim.scale)
    items = np.flatnonzero(marks.answers[0] != marks.answers[1])
    units = marks.open_among(marks.units(slice(None), items))
    marks.record(
        units, space.codes(list(map(space.match, source.oracle(source.classes)(study, units.tolist()))))
    )
    extra = np.zeros(marks.answers.shape[1])
    unjudged = (marks.limits(items).skipped.any(axis=0) | marks.unanswered(items)).sum()
    _, _, with_ties = differences(marks, items)
    extra[items] = with_ties / marks.scale

    lines = [
        f"By the whole truth column, the extra {claim.scale.shortfall} of {quoted(result.candidate)} is "
        f"{extra.mean():+.2%} overall."
    ]
    if result.segments:
        means = np.bincount(claim.data["segments"], extra) / np.bincount(claim.data["segments"])
        worst = np.argsort(-means, kind="stable")
        each = [f"{quoted(result.segments[place]['name'])} {means[place]:+.2%}" for place in worst]
        lines += [f"By segment: {listed(each)}."]
    if unjudged:
        lacking = "no truth, or no answer from the baseline" if "unanswered" in claim.options else "no truth"
        lines += [f"That counts a tie on {counted(int(unjudged), claim.units.words.item)} with {lacking}."]
    return " ".join(lines)
