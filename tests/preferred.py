"""Made-up outputs, and labellers who compare them side by side."""

import numpy as np
from graded import graded_outputs

import tiebreak
from tiebreak.study.loop import claim_of

ANSWERS = {1: "left", 0: "tie", -1: "right"}


def by_merit(pair):
    return ANSWERS[pair["left"].startswith("right") - pair["right"].startswith("right")]


def asking(study, prefer):
    return lambda rows: [prefer(pair) for pair in study.shown(rows)]


def preferred_study(path=None, job="select", **options):
    """A new study in which m1 is the best, and the true answer for each of its pairs."""
    outputs, _ = graded_outputs()
    shown = {"question": [f"question {item}" for item in range(400)]}
    own = (0.05,) if job == "select" else ("m0", "m1", 0.05)
    options = {"seed": 0, "shown": shown, "side_by_side": True} | options
    study = getattr(tiebreak, job)(outputs, *own, path=path, **options)
    return study, every_answer(study, by_merit)


def every_answer(study, prefer):
    """Sooner than by showing each pair."""
    pairs = claim_of(study).units
    texts = list(map(pairs.outputs.text, range(pairs.outputs.count)))
    _, *sides = pairs.numbers.parts(np.arange(pairs.count))
    return np.array(
        [prefer({"left": texts[one], "right": texts[other]}) for one, other in zip(*sides, strict=True)]
    )


def named_outputs(models, items, seed=0):
    return {model: [f"{model} {item} {seed}" for item in range(items)] for model in models}


def by_table(outcomes):
    """For `named_outputs`. `outcomes["a", "b"][item]` is 1 where a wins, and -1 where b does."""

    def prefer(pair):
        (left, item, _), (right, _, _) = pair["left"].split(), pair["right"].split()
        if (left, right) in outcomes:
            return ANSWERS[outcomes[left, right][int(item)]]
        return ANSWERS[-outcomes[right, left][int(item)]]

    return prefer


def in_a_circle(items, lead):
    """a beats b, b beats c and c beats a, each by `lead` items, with no ties."""
    rng, outcomes = np.random.default_rng(0), np.where(np.arange(items) < (items + lead) // 2, 1, -1)
    return by_table({pair: rng.permutation(outcomes) for pair in (("a", "b"), ("b", "c"), ("c", "a"))})
