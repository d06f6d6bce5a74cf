"""A log whose scores tell identical outputs apart has scored something that graders would not see."""

import math
from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple

from tiebreak.data.logs.log import SCORE, Log, LoggedOutput, as_score
from tiebreak.errors import TiebreakError
from tiebreak.phrases import counted, quoted

# A test suite may be flaky now and then.
_LEAST_CLASHES, _LEAST_SHARE = 3, 0.01
_STANDARD_DEVIATIONS = 5


class _Scored(NamedTuple):
    score: float
    log: Log
    output: LoggedOutput

    def __str__(self) -> str:
        place = f"{self.log.path}, {self.log.unit} {self.output.place}"
        return f"{self.score:g} for {quoted(self.output.model)} ({place})"


def check_complete(logs: Sequence[Log], column: str, *, by_task: bool) -> None:
    """Refuse logs in which identical outputs differ in this column too often for chance."""
    alike: dict[tuple[str, str], list[_Scored]] = defaultdict(list)
    for log in logs:
        for output in log.outputs:
            score = output.score if column == SCORE else as_score(output.details.get(column))
            if score is not None and output.scorer != "meter" and (text := output.text):
                alike[log.id_of(output, by_task=by_task), text].append(_Scored(score, log, output))
    shared = [group for group in alike.values() if group[1:]]
    clashes = [group for group in shared if not all(math.isclose(group[0].score, s.score) for s in group)]
    by_rule = [group for group in clashes if all(each.output.scorer == "rule" for each in group)]
    if len(by_rule) < max(_LEAST_CLASHES, _LEAST_SHARE * len(shared)) and not _favours_a_model(clashes):
        return
    example = sorted((by_rule or clashes)[0], key=lambda each: each.score)
    low, high = example[0], example[-1]
    error = TiebreakError(
        f"The logs give different scores to the same output in {counted(len(clashes), 'case')}. The id "
        f"{quoted(low.output.id)} has the output {quoted(low.output.text)}, whose {quoted(column)} is {low} "
        f"and {high}. So graders would not see what was scored. Look at what the scorer reads, and write "
        "that as a table, or leave the task out. If the scorer is only random, give --output-column output."
    )
    error.add_note(" ".join(low.log.notes))
    raise error


def _favours_a_model(clashes: Sequence[Sequence[_Scored]]) -> bool:
    """A random judge cannot tell who wrote identical outputs, so its errors cancel for every model."""
    lead: dict[tuple[object, str], float] = defaultdict(float)
    variance = lead.copy()
    for group in clashes:
        mean = fmean(each.score for each in group)
        spread = fmean((each.score - mean) ** 2 for each in group)
        for score, log, output in group:
            lead[log.path, output.model] += score - mean
            variance[log.path, output.model] += spread
    return any(abs(lead[model]) > _STANDARD_DEVIATIONS * math.sqrt(variance[model]) for model in lead)
