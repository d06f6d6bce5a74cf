"""DHM with its published constants, lemma by lemma."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from tiebreak.hypotheses import Sample, Thresholds
from tiebreak.papers.algorithms.run import Step
from tiebreak.papers.learn import LearnResult
from tiebreak.reproduce.findings import Section, anchored, grows, lines, rarely
from tiebreak.reproduce.lab import DELTA, Lab
from tiebreak.reproduce.problems import Noise, NoisyCut
from tiebreak.theory import guarantees

_THETA = 2
_CUTS_COMPARED = 41


class Inspection(NamedTuple):
    labels: int
    excess: float
    query_rate: float
    """The chance that one more point would be bought."""
    misinferred: bool
    pair_broken: bool
    rival_too_wrong: bool


def audited(random: Generator, flips: float, points: int) -> Inspection:
    problem = NoisyCut(random, Noise(flips))
    result = problem.learn("dhm", 1e-12, bound="published", points=points)
    bought = Sample(*map(np.concatenate, zip(*problem.bought, strict=True)))
    last = result.trace[-1].survivors
    return Inspection(
        result.labels_used,
        float(problem.excess(result.hypothesis.cut)),
        last.high - last.low,
        bool(np.any((result.inferred.points >= problem.cut) != (result.inferred.labels > 0))),
        any(_pair_broken(problem, result, bought, step) for step in result.trace),
        # The rival at a query is one of the survivors, and the worst of those is at an end of their span.
        any(
            flips + problem.excess([step.survivors.low, step.survivors.high]).max()
            > guarantees.dhm_rival_error(Thresholds(), points=step.size, delta=DELTA, noise=flips)
            for step in result.trace
        ),
    )


def _pair_broken(problem: NoisyCut, result: LearnResult, bought: Sample, step: Step) -> bool:
    """Whether two cuts that fit the inferred labels look further apart than Corollary 1 allows."""
    inferred, said = (values[: step.size - step.labels] for values in result.inferred)
    low, high = inferred[said < 0].max(initial=0), inferred[said > 0].min(initial=1)
    cuts = np.linspace(low, high, _CUTS_COMPARED)[1:]
    points, labels = (values[: step.labels] for values in bought)
    positives, negatives = (np.sort(points[labels == label]) for label in (1, -1))
    seen = (positives.searchsorted(cuts) + len(negatives) - negatives.searchsorted(cuts)) / step.size
    beta = guarantees.dhm_beta(Thresholds(), points=step.size, delta=DELTA)
    luck, roots = seen - problem.excess(cuts), np.sqrt(seen)
    return bool((luck - beta * roots).max() - (luck + beta * roots).min() > beta**2)


def _query_rate(flips: float, points: int) -> float:
    """With even flips, a cut's excess error is in proportion to its distance from the best cut."""
    return min(_THETA * guarantees.dhm_excess(Thresholds(), points=points, delta=DELTA, noise=flips), 1)


def _label_rate(flips: float, points: int) -> float:
    """The query rate, summed over the stream."""
    ends = np.geomspace(1, points, 200).round()
    return float(np.diff(ends, prepend=0) @ [_query_rate(flips, int(end)) for end in ends])


def dhm_lemmas(lab: Lab) -> Section:
    lengths, noises = lab.size((10_000, 100_000, 1_000_000), (3_000, 30_000)), (0.0, 0.1)
    found = lab.repeat(audited, [(flips, points) for flips in noises for points in lengths], lab.size(20, 3))
    mean = {case: Inspection(*np.mean(audits, axis=0)) for case, audits in found.items()}
    excess, rate, query_rate = {}, {}, {}
    for flips, points in found:
        excess[flips, points] = guarantees.dhm_excess(Thresholds(), points=points, delta=DELTA, noise=flips)
        rate[flips, points] = _label_rate(flips, points)
        query_rate[flips, points] = _query_rate(flips, points)
    runs = [(case, audit) for case, audits in found.items() for audit in audits]

    observed, predicted, growths = {}, {}, []
    for flips in noises:
        cases, name = [(flips, points) for points in lengths], f"{flips:.0%} flips"
        labels, rates = [mean[case].labels for case in cases], [rate[case] for case in cases]
        observed[name] = dict(zip(lengths, labels, strict=True))
        predicted[f"rate at {name}"] = dict(zip(lengths, anchored(rates, labels), strict=True))
        span = f"With {name}, from the shortest stream to the longest,"
        growths += [
            grows("Notes, Theorem 4, sharpened", f"{span} mean labels", rates, labels),
            grows(
                "Notes, Lemma 5, sharpened",
                f"{span} query rates",
                [query_rate[case] for case in cases],
                [mean[case].query_rate for case in cases],
            ),
        ]
    return Section(
        "DHM, lemma by lemma",
        "Thresholds, with the published bound, on streams of a fixed length.",
        [lines("Mean labels bought", "points", "labels", observed, predicted)],
        ["flips", "points", "mean labels", "final query rate", "bound on the excess", "largest excess"],
        [
            [
                f"{case[0]:.0%}",
                case[1],
                mean[case].labels,
                mean[case].query_rate,
                excess[case],
                max(a.excess for a in audits),
            ]
            for case, audits in found.items()
        ],
        [
            rarely(
                "Notes, Corollary 1",
                "At some step, two cuts' difference exceeds Δ",
                (a.pair_broken for _, a in runs),
            ),
            rarely(
                "Notes, Lemma 3",
                "An inferred label contradicts the best cut",
                (a.misinferred for _, a in runs),
            ),
            rarely(
                "Notes, Theorem 3",
                "The excess error is above 3β² + 2β√η",
                (a.excess > excess[case] for case, a in runs),
            ),
            rarely(
                "Notes, Lemma 4",
                "A cut that could cause a query has error above 3η + (12 + 2√3)β²",
                (a.rival_too_wrong for _, a in runs),
                2 * DELTA,
            ),
            *growths,
        ],
        "Points are judged in blocks that grow by a tenth, and the lemmas are checked after each block. "
        "Lemma 5 and Theorem 4 allow a query rate of order θ(η + β²), and under noise a learner that buys "
        "every label grows no faster than that. With evenly spread flips the rate is at most of order "
        "θ(β² + β√η), so DHM is held to this. "
        "Theorem 4 also limits how far a count can exceed its bound on the mean. That bound has no stated "
        "constant, so that part cannot be tested.",
    )
