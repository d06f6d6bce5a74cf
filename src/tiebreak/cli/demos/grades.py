"""`tiebreak demo --grades`: choosing a prompt by grading its outputs."""

import tempfile
from pathlib import Path
from typing import Any

from tiebreak.api.select import select
from tiebreak.claims.select.result import SelectResult
from tiebreak.cli.demos.outputs import GRADES, JUDGE_SLIPS, MadeUp, made_up, true_grade
from tiebreak.cli.demos.shared import SHUFFLES, bars, in_browser, ranking, typical
from tiebreak.cli.flow import result_lines
from tiebreak.cli.output import command, say, working
from tiebreak.phrases import percent
from tiebreak.study.programs import REHEARSAL

_ITEMS, _EPSILON, _BATCH = 2_000, 0.02, 10
_SLIPS = {"prompt A": 0.3, "prompt B": 0.16, "prompt C": 0.1, "prompt D": 0.45, "prompt E": 0.2}
# Fewer prompts, further apart, and a wider target bring a person's work down to a few minutes.
_ITEMS_BY_HAND, _EPSILON_BY_HAND = 200, 0.1
_SLIPS_BY_HAND = {"prompt A": 0.5, "prompt B": 0.1, "prompt C": 0.65}
_NEXT = [
    "Next, on a file with one column of outputs per model:",
    command("select", "outputs.csv", "--grades", "fail,pass"),
    command("label", "outputs.tiebreak"),
]


def rehearse() -> None:
    pool = made_up(_ITEMS, _SLIPS)
    say(
        f"{len(_SLIPS)} prompts have each answered {_ITEMS:,} small sums in free text. Which one is best? "
        "It is all made up: rules wrote the outputs just now, and a rule grades them. The judge stands for "
        f"an LLM, and is that rule with {percent(JUDGE_SLIPS)} of its grades changed at random. Tiebreak "
        "sees no true grade until it asks for it.",
        "",
    )
    with working("Asking for grades"):
        alone, helped = _typical(pool, None), _typical(pool, pool.judge)
    costs = {
        "with the judge": helped.labels_used,
        "without it": alone.labels_used,
        "every output": alone.rows,
    }
    say(
        *result_lines(helped),
        "",
        f"Grades needed for a certificate (median of {SHUFFLES} shuffles):",
        *bars(costs),
    )

    say("", "True pass rates, from all the grades that Tiebreak did not need:")
    rates = {name: grades.count("pass") / _ITEMS for name, grades in pool.grades.items()}
    say(*ranking(rates, helped.best, reverse=True), "", *_NEXT)


def _typical(pool: MadeUp, guess: Any) -> SelectResult:
    def run(seed: int) -> SelectResult:
        study = select(pool.outputs, _EPSILON, grades=GRADES, guess=guess, shown=pool.shown, seed=seed)
        return study.run(lambda rows: list(map(true_grade, study.shown(rows))), _BATCH, by=REHEARSAL)

    return typical(run)


def grade_in_browser(**page: Any) -> None:
    pool = made_up(_ITEMS_BY_HAND, _SLIPS_BY_HAND)
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        path = Path(folder, "sums.tiebreak")
        study = select(
            pool.outputs,
            _EPSILON_BY_HAND,
            grades=GRADES,
            guess=pool.judge,
            shown=pool.shown,
            rubric="Pass an output if it ends in the right answer.",
            seed=0,
            path=path,
        )
        say(
            f"Which of {len(pool.outputs)} prompts answers {_ITEMS_BY_HAND} small sums best? The outputs are "
            "made up by rules, and so are the guesses that save you some of the work. Press 2 if an output "
            "ends in the right answer, and 1 if not. It takes a few dozen grades, and keeps no file."
        )
        in_browser(study, _NEXT, **page)
