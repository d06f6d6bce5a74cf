"""A heuristic forecast of the labels that the betting test needs. It uses no label and proves nothing.

Given how far a challenger is behind the leader, the pair's wealth grows at a known rate, which says how
far into the shuffle the pair must read. A row costs a label if any pair that differs on it reads that far.
How far behind the challengers are is just what labels would show, so each forecast tries three scenarios.
"""

from dataclasses import dataclass

import numpy as np

from tiebreak.arrays import Floats

# Runs on the same labels differ by luck, which the ends of the range allow for by these factors on evidence.
LUCKY, UNLUCKY = 0.6, 1.7
# Bets are capped, so a leader that loses less than this share of a tie's rows is confirmed no faster.
_SUREST = 0.2


@dataclass(frozen=True)
class LabelsRange:
    epsilon: float
    low: int
    typical: int
    high: int
    may_run_out: bool
    """In population scope, whether the pool is too small to certify in the hardest scenario."""


@dataclass(frozen=True)
class Aim:
    rows: int
    epsilon: float
    delta: float
    population: bool


def reading_depths(
    aim: Aim, sizes: Floats, leads: Floats, evidence: float, losing: float, winning: float
) -> Floats:
    """The share of the shuffle that each pair reads before its log wealth reaches `evidence`.

    On a row where the two differ, the leader loses `losing` or wins `winning`.
    """
    sizes = np.maximum(sizes, 1e-300)
    # The leader's chance of losing such a row: in truth, and if it were just ε behind.
    true, null = (
        np.clip((winning + behind / sizes) / (losing + winning), least, 1 - 1e-3)
        for behind, least in ((-leads, _SUREST * winning / (losing + winning)), (aim.epsilon, 0))
    )
    rate = true * np.log(true / null) + (1 - true) * np.log((1 - true) / (1 - null))
    depths = evidence / np.maximum(rate * sizes * aim.rows, 1e-300)
    if aim.population:
        # Even a pair that never differs must read enough rows to show that.
        return np.maximum(depths * (sizes * losing > aim.epsilon), evidence * losing / aim.epsilon / aim.rows)
    by_arithmetic = (sizes * losing - aim.epsilon) / (sizes * losing + leads)
    return np.maximum(np.minimum(depths / (1 + depths), by_arithmetic), 0)


def labels_range(aim: Aim, labels: list[float], deepest: float) -> LabelsRange:
    rounded = [min(round(float(f"{count:.2g}")), aim.rows) for count in labels]
    may_run_out = bool(aim.population and deepest > 1)
    return LabelsRange(aim.epsilon, min(rounded), rounded[1], max(rounded), may_run_out)
