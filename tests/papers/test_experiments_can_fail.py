"""Every check that `reproduce` makes fails for some broken learner or bound.

That they all hold for the real ones, at the same size and seed, is in `cli/test_reproduce.py`.
"""

import broken_learners as broken
import pytest

from tiebreak.reproduce import findings, noise
from tiebreak.reproduce.lab import Lab
from tiebreak.reproduce.page import EXPERIMENTS

# For each experiment: its faults, and words from each check that the fault must fail.
FAULTS = {
    "labels_against_epsilon": {
        broken.passive_and_active_change_places: [
            "For A², VC bound",
            "For A², each",
            "DHM's labels",
            "passive labels",
        ],
        broken.polynomial_in_epsilon: ["10% flips"],
        broken.certifies_at_once: ["fails to certify"],
    },
    "round_by_round": {
        broken.stale_region: ["rounds"],
        broken.narrow_bounds: ["at every use"],
    },
    "cal_under_noise": {
        broken.certifies_at_once: ["With clean labels", "A² misses", "DHM misses"],
        broken.swapped(cal="a2"): ["With 20% flips"],
    },
    "close_rivals": {
        broken.careless_with_delta: [
            f"η = {error}, {learner}" for error in ("0%", "10%") for learner in ("A²", "DHM", "passive")
        ],
    },
    "noise_at_the_boundary": {
        broken.swapped(a2="passive"): ["From η", "stalls"],
        broken.swapped(a2="cal"): ["From ε"],
    },
    "nothing_to_save": {
        broken.wasteful("epsilon", lambda run: 0.4 / run.epsilon): ["A² takes at most", "Over this range"],
    },
    "sphere_by_dimension": {
        broken.polynomial_in_epsilon: ["At d = 2,", "At d = 10,"],
        broken.wasteful("dimension", lambda run: run.space.d / 3): ["From d = 3"],
        broken.certifies_at_once: ["fails to certify"],
    },
    "closed_forms": {broken.one_sided_estimate: ["Each estimate"]},
    "cost_of_the_coefficient": {
        broken.swapped(a2="passive", dhm="passive"): ["A²'s labels", "DHM's labels"],
        broken.wasteful("theta", lambda run: len(run.space.members) / 8): ["A²'s labels", "DHM's labels"],
    },
    "finite_classes": {
        broken.forgetful: [
            f"Among the {members}, {claim}"
            for members in ("thresholds", "rivals")
            for claim in ("a consistent one", "that error averages")
        ],
        broken.wasteful("a_constant", lambda run: 120): ["fail to halve", "such epochs"],
    },
    "dhm_lemmas": {
        broken.narrow_margin: ["exceeds Δ", "An inferred label", "The excess error"],
        broken.buys_every_label: [
            "could cause a query",
            *(
                f"With {flips} flips, from the shortest stream to the longest, {what}"
                for flips in ("0%", "10%")
                for what in ("mean labels", "query rates")
            ),
        ],
    },
    "legal_bounds": {
        broken.narrow_bounds_and_margin: [
            "“Occam, exact binomial”",
            "“Occam, Hoeffding”",
            "“Rademacher”",
            "“normalised VC”",
            "“VC”",
            "Some pair's difference",
        ],
    },
}
# Checks that involve no learner and no bound, each with its reason.
FORMULAS_ONLY = {
    "A band of half-width": "An inequality about the sphere's geometry, computed with no sample.",
}


@pytest.mark.parametrize("experiment", EXPERIMENTS, ids=lambda experiment: experiment.__name__)
def test_each_check_fails_for_some_fault(experiment, monkeypatch):
    for module in (findings, noise):
        monkeypatch.setattr(module, "chart", lambda *_, **__: "")  # drawing would take most of the time
    caught = set()
    for fault, claims in FAULTS[experiment.__name__].items():
        with monkeypatch.context() as patch:
            fault(patch)
            checks = experiment(Lab(0, True, 1)).checks
        for words in claims:
            (place,) = (place for place, check in enumerate(checks) if words in check.predicted)
            assert not checks[place].holds, f"{fault.__name__} passes {checks[place]}"
            caught.add(place)
    untried = [
        check.predicted
        for place, check in enumerate(checks)
        if place not in caught and not check.predicted.startswith(tuple(FORMULAS_ONLY))
    ]
    assert not untried, "Give each of these a fault in FAULTS, or a reason in FORMULAS_ONLY."
