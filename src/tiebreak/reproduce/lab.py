"""Seeded, repeated runs, spread over the processors."""

import zlib
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
from joblib import Parallel, delayed

DELTA = 0.05

Size = TypeVar("Size")
Outcome = TypeVar("Outcome")


@dataclass
class Lab:
    seed: int
    quick: bool
    jobs: int
    on_run: Callable[..., None] = lambda runs: None
    runs: int = 0

    def size(self, full: Size, quick: Size) -> Size:
        return quick if self.quick else full

    def repeat(
        self, experiment: Callable[..., Outcome], settings: Iterable[tuple[Any, ...]], runs: int
    ) -> dict[Any, list[Outcome]]:
        """The outcomes of `experiment(random, *setting)`, by setting.

        A run's randomness depends on the seed, its setting and its turn, and never on the number of jobs.
        """
        outcomes: dict[Any, list[Outcome]] = {setting: [] for setting in settings}
        turns = [(setting, turn) for setting in outcomes for turn in range(runs)]
        finished = Parallel(self.jobs, return_as="generator")(
            delayed(experiment)(self.random(experiment.__name__, setting, turn), *setting)
            for setting, turn in turns
        )
        for (setting, _), outcome in zip(turns, finished, strict=True):
            outcomes[setting].append(outcome)
            self.runs += 1
            self.on_run(self.runs)
        return outcomes

    def random(self, *purpose: Any) -> np.random.Generator:
        return np.random.default_rng([self.seed, zlib.crc32(repr(purpose).encode())])
