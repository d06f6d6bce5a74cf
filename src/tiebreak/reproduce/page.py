"""Runs every experiment, and lays the findings out as one page."""

from collections.abc import Callable, Sequence
from importlib.metadata import version
from pathlib import Path

from tiebreak.report.page import render
from tiebreak.reproduce import (
    coefficient,
    dhm,
    legality,
    noise,
    realisable,
    rivals,
    sphere,
    thresholds,
)
from tiebreak.reproduce.findings import GROWTH_TOLERANCE, SIGNIFICANCE, Section, figure
from tiebreak.reproduce.lab import DELTA, Lab

EXPERIMENTS: tuple[Callable[[Lab], Section], ...] = (
    thresholds.labels_against_epsilon,
    noise.round_by_round,
    noise.cal_under_noise,
    rivals.close_rivals,
    thresholds.noise_at_the_boundary,
    thresholds.nothing_to_save,
    sphere.sphere_by_dimension,
    coefficient.closed_forms,
    coefficient.cost_of_the_coefficient,
    realisable.finite_classes,
    dhm.dhm_lemmas,
    legality.legal_bounds,
)


def page(lab: Lab, sections: Sequence[Section]) -> str:
    return render(
        Path(__file__).with_name("page.html"),
        title="The theorems, predicted and observed",
        lab=lab,
        sections=sections,
        checks=[check for section in sections for check in section.checks],
        cell=lambda value: "–" if value is None else value if isinstance(value, str) else figure(value),
        delta=DELTA,
        significance=SIGNIFICANCE,
        tolerance=GROWTH_TOLERANCE,
        version=version("tiebreak"),
    )
