"""Which calls a study still has to make for a row, and what follows from those that it has made."""

import math
from collections.abc import Callable
from itertools import chain
from typing import TYPE_CHECKING

from tiebreak.labels import SKIP, Label

if TYPE_CHECKING:
    from tiebreak.study.state import State


def trusts_judge(state: "State") -> bool:
    return state.settings.options.get("judge", {}).get("trusted", False)


def labels_itself(state: "State") -> bool:
    """Whether it can run to its end with no labeller and no oracle."""
    return trusts_judge(state) or state.settings.options.get("runs", {}).get("gives_labels", False)


def labeller(state: "State") -> str:
    """What a verdict then names."""
    options = state.settings.options
    return options["judge" if trusts_judge(state) else "runs"]["name"]


def logged_verdicts(state: "State") -> Callable[[list[int]], list[Label]]:
    """An oracle that reads a trusted column."""
    verdicts, classes = state.claim.data["verdicts"], state.settings.classes

    def oracle(rows: list[int]) -> list[Label]:
        found = verdicts[rows].tolist()
        return [SKIP if math.isnan(each) else classes[int(each)] if classes else each for each in found]

    oracle.__name__ = labeller(state)
    return oracle


def lacks_guess(state: "State") -> bool:
    """A guess joins the shuffle's key, so it cannot come once a row has been labelled."""
    options = state.settings.options
    is_due = "judge" in options and not trusts_judge(state) and "guessed" not in options
    return is_due and len(state.history) == len(state.known) and len(state.learner().ask(1)) > 0


def lacks_run(state: "State", row: int) -> bool:
    return "runs" in state.settings.options and row not in state.ledger.runs


def settled_by_run(state: "State", row: int) -> Label | None:
    """Its label, if that takes no grader: the run gave one, or its output is empty or was graded before."""
    if "runs" not in state.settings.options or (run := state.ledger.runs.get(row)) is None:
        return None
    if run.label is not None:
        return run.label
    if not (run.output or "").strip():
        return state.claim.empty_label(state.settings, row)
    copies = state.claim.units.copies(row)
    verdicts = (state.ledger.verdicts[each].label for each in copies if each in state.ledger.verdicts)
    return next(chain((state.labels[each] for each in copies if each in state.labels), verdicts), None)


def calls_for(state: "State", row: int, judged: bool) -> int:
    """For its output and, if it is to be `judged`, for the verdict."""
    has_judge = judged and "model" in state.settings.options.get("judge", ())
    lacks_verdict = has_judge and row not in state.ledger.verdicts and settled_by_run(state, row) is None
    return lacks_run(state, row) + lacks_verdict * state.claim.units.calls_per_verdict


def is_out_of_calls(state: "State", next_row: int) -> bool:
    calls = (
        state.claim.units.calls_per_verdict
        if lacks_guess(state)
        else calls_for(state, next_row, trusts_judge(state))
    )
    return calls > max(state.ledger.calls_left, 0)
