"""Made-up answers to small sums. Rules write them and grade them: no language model is involved."""

from collections import defaultdict
from dataclasses import dataclass, field
from random import Random

GRADES = ["fail", "pass"]
JUDGE_SLIPS = 0.1

_THINGS = ["pens", "eggs", "stamps", "candles", "apples", "tickets", "buttons", "lemons"]
_PEOPLE = ["A shop", "A school", "A market stall", "A club", "A hotel"]
# Every model draws on the same wordings, so its style does not give it away.
_WORDINGS = [
    "{boxes} boxes of {size} make {total} {things}.\nTake away {gone}, and {left} are left.",
    "1. At first: {boxes} x {size} = {total}\n2. Then: {total} - {gone} = {left}\n\nAnswer: {left} {things}",
    "In code:\n```python\ntotal = {boxes} * {size}  # {total}\nprint(total - {gone})\n```\nSo, {left}.",
]


def _columns() -> dict[str, list[str]]:
    return defaultdict(list)


@dataclass(frozen=True)
class MadeUp:
    shown: dict[str, list[str]] = field(default_factory=_columns)
    outputs: dict[str, list[str]] = field(default_factory=_columns)
    grades: dict[str, list[str]] = field(default_factory=_columns)
    judge: dict[str, list[str]] = field(default_factory=_columns)
    """Each by model. The judge's grades are the true ones, with some changed at random."""


def made_up(items: int, slips: dict[str, float]) -> MadeUp:
    """`slips` is how often each model gets a sum wrong."""
    random = Random(0)
    pool = MadeUp()
    for _ in range(items):
        boxes, size, gone = random.randint(3, 9), random.randint(4, 12), random.randint(2, 8)
        things = random.choice(_THINGS)
        pool.shown["question"].append(
            f"{random.choice(_PEOPLE)} has {boxes} boxes of {size} {things}, and gives {gone} {things} away. "
            "How many are left?"
        )
        pool.shown["right answer"].append(str(boxes * size - gone))
        for name, rate in slips.items():
            passes = random.random() >= rate
            total = boxes * size + (0 if passes else random.choice([-2, 2, size, 10]))
            pool.outputs[name].append(
                random.choice(_WORDINGS).format(
                    boxes=boxes, size=size, gone=gone, things=things, total=total, left=total - gone
                )
            )
            pool.grades[name].append(GRADES[passes])
            pool.judge[name].append(GRADES[passes != (random.random() < JUDGE_SLIPS)])
    return pool


def true_grade(shown: dict[str, str]) -> str:
    """An output passes if its last number is the right answer."""
    last = [word for word in shown["output"].replace(".", " ").split() if word.isdigit()][-1]
    return GRADES[last == shown["right answer"]]
