"""What thresholds cost: with little noise, with noise at the boundary, and with nothing but noise."""

import math
from typing import Any

from tiebreak.hypotheses import Thresholds
from tiebreak.reproduce.findings import Section, always, anchored, figure, grows, lines, rarely, steady
from tiebreak.reproduce.lab import DELTA, Lab
from tiebreak.reproduce.problems import Noise, median_labels, on_cut
from tiebreak.theory import growth, guarantees


def labels_against_epsilon(lab: Lab) -> Section:
    epsilons = lab.size((0.1, 0.01, 0.001, 0.0001, 0.00001), (0.1, 0.01, 0.001))
    clean, runs = Noise(), lab.size(9, 1)
    # The published bounds and passive learning stop earlier, where they still take seconds.
    methods = {
        "A², VC bound": (clean, "a2", "vc", epsilons[:3]),
        "passive": (clean, "passive", None, epsilons[:4]),
        "DHM": (clean, "dhm", None, epsilons[:4]),
        "A², 10% flips": (Noise(0.1), "a2", None, epsilons[:4]),
        "A²": (clean, "a2", None, epsilons),
        "CAL": (clean, "cal", None, epsilons),
    }
    labels, outcomes = {}, []
    for name, (noise, method, bound, reach) in methods.items():
        found = lab.repeat(
            on_cut, [(noise, method, bound, e) for e in reach], min(runs, 3) if bound else runs
        )
        labels[name] = {setting[-1]: median_labels(each) for setting, each in found.items()}
        outcomes += [outcome for each in found.values() for outcome in each]

    passive = labels["passive"]
    rate = [growth.passive(epsilon=e, noise=0, vc=1) * math.log(1 / (e * DELTA)) for e in passive]
    dhm_rate = [growth.dhm(epsilon=e, noise=0, vc=1, coefficient=2) for e in labels["DHM"]]
    sources = {
        "A², VC bound": "BBL 4.1",
        "A²": "BBL 4.1, default bound",
        "A², 10% flips": "BBL 4.1, beyond its noise limit",
    }
    return Section(
        "Labels against ε on thresholds",
        "Points are uniform on a line, and labels are clean unless marked. Passive learning pays over "
        "ten times the labels for each tenfold step in ε. The active learners pay a fixed number more.",
        [lines("Median labels to certify ε", "ε", "labels", labels, {}, falling=True)],
        ["ε", *labels],
        [[epsilon, *(each.get(epsilon) for each in labels.values())] for epsilon in epsilons],
        [
            *(
                steady(source, f"For {name}, each tenfold step in ε", list(labels[name].values()))
                for name, source in sources.items()
            ),
            grows(
                "Notes, Theorem 4",
                "At the rate ln²(1/ε), DHM's labels",
                dhm_rate,
                list(labels["DHM"].values()),
            ),
            grows(
                "Passive ERM",
                "At the rate ln(1/εδ)/ε, passive labels",
                rate,
                list(passive.values()),
                tight=True,
            ),
            rarely("All four learners", "A run fails to certify a cut within ε", (o.wrong for o in outcomes)),
        ],
    )


def noise_at_the_boundary(lab: Lab) -> Section:
    noises, epsilons = (0.04, 0.16), lab.size((0.008, 0.004, 0.002), (0.01, 0.005))
    settings = [(Noise.coin_flips(noise), "a2", None, epsilon) for noise in noises for epsilon in epsilons]
    found = lab.repeat(on_cut, settings, lab.size(3, 1))
    outcomes = {(noise.patch[1], epsilon): each for (noise, _, _, epsilon), each in found.items()}
    labels = {case: median_labels(each) for case, each in outcomes.items()}
    rate = {(n, e): growth.a2_noisy_thresholds(epsilon=e, delta=DELTA, noise=n) for n, e in labels}
    predicted = dict(zip(labels, anchored(list(rate.values()), list(labels.values()), at=-1), strict=True))
    by_epsilon = [(noises[-1], epsilon) for epsilon in epsilons]
    by_noise = [(noise, epsilons[-1]) for noise in noises]
    return Section(
        "Noise at the boundary: η²/ε²",
        "Labels are coin flips on mass 2η round the best cut, so the region of disagreement cannot shrink "
        "past them. In the worst case no active learner escapes this rate (Kääriäinen, 2006).",
        [
            lines(
                "Median labels for A²",
                "ε",
                "labels",
                {f"η = {n}": {e: labels[n, e] for e in epsilons} for n in noises},
                {f"η²/ε² at η = {n}": {e: predicted[n, e] for e in epsilons} for n in noises},
                falling=True,
            )
        ],
        ["η", "ε", "η²/ε², scaled to the last row", "labels", "mass of the last region"],
        [[*case, predicted[case], labels[case], outcomes[case][0].mass] for case in labels],
        [
            *(
                grows(
                    "BBL 4.2",
                    what,
                    [rate[case] for case in cases],
                    [labels[case] for case in cases],
                    tight=True,
                )
                for what, cases in (
                    (f"From ε = {epsilons[0]} to {epsilons[-1]}, labels", by_epsilon),
                    (f"From η = {noises[0]} to {noises[-1]}, labels", by_noise),
                )
            ),
            always(
                "BBL 4.2",
                "The region stalls at a mass of order η, here taken as η to 6η.",
                (
                    noise <= outcome.mass <= 6 * noise
                    for (noise, _), each in outcomes.items()
                    for outcome in each
                ),
            ),
        ],
    )


def nothing_to_save(lab: Lab) -> Section:
    epsilons, coin = lab.size((0.2, 0.1, 0.05, 0.02, 0.01), (0.2, 0.1, 0.05)), Noise(0.5)
    methods: dict[str, Any] = {"A²": ("a2", None, epsilons)}
    methods |= lab.size({"A², VC bound": ("a2", "vc", epsilons[:2])}, {})
    methods["passive"] = "passive", None, epsilons
    labels, limits, within = {}, {}, []
    for name, (method, bound, reach) in methods.items():
        found = lab.repeat(on_cut, [(coin, method, bound, epsilon) for epsilon in reach], lab.size(3, 1))
        labels[name] = {setting[-1]: median_labels(each) for setting, each in found.items()}
        if method == "a2":
            limit = limits[f"limit for {name}"] = {
                epsilon: guarantees.a2_fallback_labels(
                    Thresholds(), epsilon=epsilon, delta=DELTA, bound=bound
                )
                for epsilon in reach
            }
            within += [run.labels <= limit[setting[-1]] for setting, each in found.items() for run in each]
    rate = [growth.a2_fallback(epsilon=epsilon, delta=DELTA, vc=1) for epsilon in epsilons]
    ratio = max(labels["A²"][epsilon] / labels["passive"][epsilon] for epsilon in epsilons)
    return Section(
        "The fall-back, where nothing can be saved",
        "Every label is a coin flip, so no cut can be ruled out. A² must then cost little more than "
        f"passive learning. Here it took at most {figure(ratio)} times the passive learner's labels.",
        [lines("Median labels on pure noise", "ε", "labels", labels, limits, falling=True)],
        ["ε", *labels, *limits],
        [[epsilon, *(each.get(epsilon) for each in (labels | limits).values())] for epsilon in epsilons],
        [
            always("BBL 3.2", "A² takes at most 2g·M(ε, δₖ) labels and one per round, with g = 3.", within),
            grows("BBL 3.3", "Over this range, A²'s labels", rate, list(labels["A²"].values())),
        ],
    )
