"""What noise does to CAL, and how A² gets past it."""

import numpy as np
from matplotlib.axes import Axes

from tiebreak.report.figures import ACCENT, BAD, GOOD, QUIET, add_legend, chart
from tiebreak.reproduce.findings import Finding, Section, lines, rarely, tally, too_many
from tiebreak.reproduce.lab import DELTA, Lab
from tiebreak.reproduce.problems import Noise, NoisyCut, on_cut
from tiebreak.theory import guarantees

_METHODS = {"CAL": "cal", "A²": "a2", "DHM": "dhm"}


def cal_under_noise(lab: Lab) -> Section:
    epsilon, rates = lab.size((0.01, (0, 0.02, 0.05, 0.1, 0.2)), (0.03, (0, 0.2)))
    noises = {f"{rate:.0%} flips": Noise(rate) for rate in rates}
    # Noise on one side only pulls a fitted cut away from the best one, and never back.
    noises["40% flips just above the cut"] = Noise(0, (0, 0.15), 0.4)
    outcomes = {}
    for name, method in _METHODS.items():
        settings = [(noise, method, None, epsilon) for noise in noises.values()]
        found = lab.repeat(on_cut, settings, lab.size((200, 40), (20, 3))[method != "cal"])
        outcomes[name] = dict(zip(noises, found.values(), strict=True))
    wrong = {
        name: {noise: [o.wrong for o in runs] for noise, runs in each.items()}
        for name, each in outcomes.items()
    }
    shares = {
        name: {
            100 * rate: 100 * float(np.mean(runs)) for rate, runs in zip(rates, each.values(), strict=False)
        }
        for name, each in wrong.items()
    }
    a2 = [outcome for runs in outcomes["A²"].values() for outcome in runs]
    noisy = wrong["CAL"]["20% flips"]
    return Section(
        "CAL fails under noise, where A² and DHM hold",
        f"Thresholds at ε = {epsilon}. CAL trusts every label, so one flip can rule out the best cut for "
        "good, and it cannot notice. The table counts runs that claimed ε and missed it.",
        [
            lines(
                "Runs that end more than ε behind the best cut",
                "labels flipped, %",
                "runs, %",
                shares,
                {"δ": {100 * rate: 100 * DELTA for rate in rates}},
                logarithmic=False,
            )
        ],
        ["noise", *wrong],
        [[noise, *(tally(each[noise]) for each in wrong.values())] for noise in noises],
        [
            rarely("CAL", "With clean labels, CAL misses ε", wrong["CAL"]["0% flips"]),
            Finding(
                "CAL", "With 20% flips, CAL misses ε far more often than δ.", tally(noisy), too_many(noisy)
            ),
            rarely("BBL 3.1", "A² misses ε or rules out the best cut", (o.wrong or o.lost for o in a2)),
            rarely("DHM", "DHM misses ε", (miss for runs in wrong["DHM"].values() for miss in runs)),
        ],
    )


def round_by_round(lab: Lab) -> Section:
    epsilon, problem = lab.size(0.001, 0.01), NoisyCut(lab.random("rounds"), Noise(0.1))
    result = problem.learn("a2", epsilon)
    steps, truth = result.trace, problem.least_error
    labels = [step.labels for step in steps]
    rounds = list({step.round: step for step in steps}.values())

    def mark_rounds(axes: Axes) -> None:
        for step in rounds[:-1]:
            axes.axvline(step.labels, color=QUIET, lw=0.5, ls=":")
        axes.set(xlabel="labels used; a dotted line ends a round", xlim=(0, 1.01 * labels[-1]))
        add_legend(axes)

    def draw_bounds(axes: Axes) -> None:
        for last in rounds:
            at, lower, upper = zip(
                *((s.labels, s.lower, s.upper) for s in steps if s.round == last.round), strict=True
            )
            axes.vlines(
                at,
                lower,
                upper,
                color=ACCENT,
                label="least lower to\nleast upper bound" if last.round == 1 else "",
            )
        axes.axhline(truth, color=GOOD, lw=1.3, ls="--", label="the best cut's error")
        axes.set(ylabel="error within the region", ylim=(0, None), title="A²'s bounds at each use")
        mark_rounds(axes)

    def draw_region(axes: Axes) -> None:
        widths = [step.survivors.high - step.survivors.low for step in steps]
        axes.step(labels, widths, where="post", label="surviving cuts' span")
        axes.step(
            labels,
            np.minimum.accumulate([step.gap for step in steps]),
            where="post",
            label="excess error proved",
        )
        axes.axhline(epsilon, color=BAD, lw=1.3, ls="--", label="ε")
        axes.set(yscale="log", ylabel="mass", title="The region of disagreement shrinks")
        mark_rounds(axes)

    most = guarantees.a2_rounds(epsilon=epsilon)
    inside = [step.lower <= truth <= step.upper for step in steps]
    return Section(
        "A², round by round",
        f"One run on thresholds with 10% flips, to ε = {epsilon}. Each round samples only where the "
        "surviving cuts disagree, until its bounds rule out enough of them to halve that region.",
        [chart(draw_bounds, "A²'s bounds at each use"), chart(draw_region, "A²'s region and proved gap")],
        [
            "round",
            "sample",
            "labels so far",
            "region's mass, at most",
            "lower bound",
            "upper bound",
            "gap proved",
        ],
        [
            [step.round, step.size, step.labels, step.mass, step.lower, step.upper, step.gap]
            for step in rounds
        ],
        [
            Finding(
                "A²",
                f"There are at most ⌈log₂(1/ε)⌉ + 1 = {most} rounds.",
                str(len(rounds)),
                len(rounds) <= most,
            ),
            Finding(
                "A²",
                "The bounds hold the best error at every use, with probability 1 − δ.",
                tally(inside),
                all(inside),
            ),
        ],
    )
