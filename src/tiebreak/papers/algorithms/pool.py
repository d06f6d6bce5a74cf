"""The papers' learners on a pool, where labelling every disputed row settles the matter exactly."""

from collections.abc import Callable, Collection
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tiebreak.arrays import Notes, Rows
from tiebreak.hypotheses.protocol import HypothesisClass, Sample
from tiebreak.learner import Verdict
from tiebreak.papers.algorithms.driver import ALGORITHMS, Driver
from tiebreak.papers.algorithms.run import Run, Steps
from tiebreak.papers.algorithms.sources import PoolSource
from tiebreak.stats.shuffle import shuffle

NOISE_FOUND = "CAL assumes no noise, but no candidate fits all the labels, so A² has taken over."


class OnPool:
    """`start` makes a fresh run on fresh points. `report` turns a hypothesis into the job's choice."""

    def __init__(
        self, method: str, start: Callable[[], Run], report: Callable[[Any], Any], known: Rows
    ) -> None:
        self._start, self._report, self._known = start, report, known
        self._begin(method)
        space = self._driver.run.space
        self._matters = space.disputed(self._pool.points)
        self._untold_that_matter = int(self._matters.sum())
        self._faultless = space if method == "cal" else None
        """While CAL's assumption stands, the candidates that fit every label told, asked for or not."""
        self._caveats: tuple[str, ...] = ()

    @property
    def notes(self) -> Notes:
        return {}

    @property
    def certified(self) -> bool:
        return self._driver.certified or (not self._pool.population and self._untold_that_matter == 0)

    def ask(self, count: int, exclude: Collection[int] = ()) -> Rows:
        return np.empty(0, dtype=np.int64) if self.certified else self._driver.ask(count, exclude)

    def tell(self, rows: Rows, labels: NDArray[Any]) -> None:
        self._untold_that_matter -= int(self._matters[rows].sum())
        if self._faultless is not None:
            sample = self._driver.run.sample(self._pool.points[rows], labels)
            if self._faultless.best(sample).mistakes == 0:
                self._faultless = self._faultless.within(sample, 0)
            else:
                earlier = self._driver.codes
                self._faultless, self._caveats = None, (NOISE_FOUND,)
                self._begin("a2")
                self._driver.codes = earlier
        self._driver.tell(rows, labels)

    def verdict(self) -> Verdict:
        run = self._driver.run
        hypothesis, gap = run.hypothesis, run.readable_gap()
        if self.certified and not run.done:
            rows = np.flatnonzero(self._matters)
            hypothesis, gap = self._exact_best(run, run.space, rows, self._driver.codes[rows]), 0.0
        waiting_on = () if self.certified else self._driver.waiting_on(self._known)
        assumes = self._faultless is not None and (self._pool.population or self._untold_that_matter > 0)
        return Verdict(
            self._report(hypothesis),
            gap,
            self.certified,
            self._caveats + run.caveats,
            waiting_on,
            condition="some candidate is right on every row" if assumes else "",
        )

    def _begin(self, method: str) -> None:
        run = self._start()
        assert isinstance(run.source, PoolSource)
        self._pool = run.source
        self._driver = Driver(run, self._steps(run, method), len(self._pool.points))

    def _steps(self, run: Run, method: str) -> Steps:
        yield from ALGORITHMS[method](run)
        if not run.done and not self._pool.population:
            # Nearly every disputed row has been drawn by now, so the rest are cheaper than more draws.
            order = shuffle(run.key, len(self._pool.points)).astype(np.int64)
            rows = order[run.survivors.disputed(self._pool.points[order])]
            codes = yield rows
            run.claim(self._exact_best(run, run.survivors, rows, codes), 0.0)

    def _exact_best(self, run: Run, space: HypothesisClass, rows: Rows, codes: NDArray[Any]) -> Any:
        points, labels = run.sample(self._pool.points[rows], codes)
        if run.costs[0] != run.costs[1]:
            labels = np.where(labels > 0, run.costs[1], -run.costs[0])  # thresholds weigh a label by its size
        return space.best(Sample(points, labels)).hypothesis
