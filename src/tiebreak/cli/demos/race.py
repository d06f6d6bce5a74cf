"""`tiebreak demo --race`: choosing among many prompts, each of which is run only where that is needed."""

from typing import Any

import numpy as np

from tiebreak.api.on_demand import on_demand
from tiebreak.api.select import select
from tiebreak.cli.demos.outputs import GRADES, made_up, true_grade
from tiebreak.cli.demos.shared import bars, ranking
from tiebreak.cli.flow import result_lines
from tiebreak.cli.output import command, say, working

_ITEMS, _PROMPTS, _EPSILON, _SHOWN = 3_000, 20, 0.02, 5
_NEXT = [
    "Next, on your own questions and prompts, with any OpenAI-compatible server:",
    command(
        *("select", "questions.csv", "--chat", "MODEL", "--prompt", "a.txt", "--prompt", "b.txt"),
        *("--grades", "fail,pass", "--judge", "MODEL", "--rubric", "rubric.md", "--trust-judge"),
    ),
]


def race() -> None:
    slips = np.random.default_rng(0).permutation(np.linspace(0.08, 0.6, _PROMPTS)).tolist()
    say(
        f"Which of {_PROMPTS} prompts answers {_ITEMS:,} small sums best? Each run of a prompt on a sum "
        "would be a paid call. Here it is all made up: rules write the answers, and a rule checks them. "
        "Tiebreak sees an answer only if it asks for that run.",
        "",
    )
    with working("Making up the prompts"):
        pool = made_up(_ITEMS, {f"prompt {chr(ord('A') + n)}": rate for n, rate in enumerate(slips)})

    def check_answer(prompt: str, item: dict[str, Any]) -> str:
        return true_grade(item | {"output": pool.outputs[prompt][item["number"]]})

    prompts = on_demand({"number": np.arange(_ITEMS), **pool.shown}, list(pool.outputs), score=check_answer)
    result = select(prompts, _EPSILON, grades=GRADES, seed=0).run(batch=20)
    costs = {"Tiebreak": result.labels_used, "running everything": result.rows}
    say(
        *result_lines(result),
        "",
        "Runs:",
        *bars(costs),
        "",
        "The best true pass rates, from the runs that it saved:",
    )
    rates = {name: grades.count("pass") / _ITEMS for name, grades in pool.grades.items()}
    say(*ranking(rates, result.best, reverse=True)[:_SHOWN], "", *_NEXT)
