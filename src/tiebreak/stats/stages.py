"""A study to which models were added: each pair belongs to the referee of the later of its two models."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tiebreak.arrays import Floats, Rows
from tiebreak.stats.priors import pair_shares
from tiebreak.stats.proof import Proof
from tiebreak.stats.referee import Referee

# When models are added, the earlier pairs keep this share of δ between them.
_KEPT_SHARE = 0.6
# Against a newcomer, this much of the new pairs' δ goes to the model that was reported until then.
_INCUMBENT_SHARE = 0.6


def stage_shares(additions: int) -> list[float]:
    """Of δ: for the first models' pairs, and for those that each addition brought."""
    return [
        _KEPT_SHARE**additions,
        *((1 - _KEPT_SHARE) * _KEPT_SHARE**later for later in reversed(range(additions))),
    ]


def favour_after_addition(models: int, incumbent: int) -> Floats:
    favour = np.full(models, (1 - _INCUMBENT_SHARE) / (models - 1))
    favour[incumbent] = _INCUMBENT_SHARE
    return favour


def newcomers_shares(models: int, earlier: int, incumbent: int | None) -> Floats:
    """As `pair_shares`, for the pairs that have a model from `earlier` on."""
    shares = pair_shares(np.ones(models) if incumbent is None else favour_after_addition(models, incumbent))
    shares[:earlier, :earlier] = 0
    shares[earlier:, :earlier] = 1 / (models - earlier)
    return shares


@dataclass(frozen=True)
class Proofs:
    """One model's proofs, with each referee that knows it."""

    candidate: int
    judged: list[tuple[Referee, Proof]]

    @property
    def parts(self) -> list[Proof]:
        return [proof for _, proof in self.judged if not proof.complete]

    @property
    def complete(self) -> bool:
        return not self.parts

    @property
    def lost(self) -> bool:
        return any(proof.lost for proof in self.parts)

    @property
    def hopeless(self) -> bool:
        return any(proof.hopeless for proof in self.parts)


class Referees:
    """Stands in for one referee. The last knows every model."""

    def __init__(self, referees: Sequence[Referee], units: Sequence[int]) -> None:
        """`units` are how many things there were to label in each one's day."""
        self._referees, self._units, self.candidates = referees, units, referees[-1].candidates

    def record(self, rows: Rows, labels: NDArray[Any]) -> None:
        for referee, units in zip(self._referees, self._units, strict=True):
            referee.record(rows[rows < units], labels[rows < units])

    def worst_case(self) -> "Referees":
        return Referees([referee.worst_case() for referee in self._referees], self._units)

    def proof(self, candidate: int) -> Proofs:
        known = ((referee, referee.candidates.candidate(candidate)) for referee in self._referees)
        return Proofs(candidate, [(referee, referee.proof(own)) for referee, own in known if own is not None])

    def gap(self, live: Any) -> float:
        return max(referee.gap(proof) for referee, proof in live.judged)


AnyReferee = Referee | Referees
AnyProof = Proof | Proofs
