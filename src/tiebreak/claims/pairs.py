"""What the labels say of one model against another, besides the claim itself.

Only the start of the study's random order is read, so labels that were picked count for their own rows alone.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tiebreak.arrays import Floats, Mask
from tiebreak.stats.comparisons import Comparisons
from tiebreak.stats.intervals import pool_total, population_mean
from tiebreak.stats.proof import reader_of
from tiebreak.study.yardstick import Yardstick

ROWS_FOR_A_GAP, _ROWS_FOR_A_SCORE = 10, 20
# A score passes over rows that have no usable label only if they are at most this share.
_MOST_PASSED_OVER = 0.05
# A shorter run of labelled rows may well be luck, in a table where over that share are never asked about.
_UNBROKEN_RUN = 60


class Pair(NamedTuple):
    """A rival's loss less the model's, as a mean over the rows. Above 0, the rival is behind."""

    low: float
    high: float
    """Whatever the truth is where the answer was "can't tell"."""
    mean: float
    """By the rows that were read, with "can't tell" for a tie. No guarantee covers it."""
    is_telling: bool
    """Whether enough rows were read to show that as an estimate."""
    differing: int
    labelled: int
    """The rows on which the two differ, and those of them that have their labels."""

    @property
    def estimate(self) -> float | None:
        return self.mean if self.is_telling else None


class PairReading:
    def __init__(self, told: Comparisons, model: int) -> None:
        """`told` has the labels."""
        self._told, self._model, losses = told, model, told.losses
        self._assertions = told.assertions(model, worst_case=False)
        self._items = told.covered(np.union1d(losses.items(losses.told), losses.free_items))
        self._limits = losses.limits(self._items, beside=model)

    def against(self, rival: int, risk: float = 1.0) -> Pair:
        """`risk` is the chance that the limits ever miss."""
        told, pair = self._told, [rival, self._model]
        answers = told.losses.answers[np.array(pair)[:, None], self._items]
        low, high, answered, unknown = (each[pair] for each in self._limits)
        labelled = answered.all(axis=0) & (answers[0] != answers[1])
        least, most = np.array([low[0] - high[1], high[0] - low[1]]) * labelled / told.steps
        likely = (least + most) / 2 * ~unknown.any(axis=0)
        counts = int(told.counts.differing[self._model, rival]), int(labelled.sum())

        reader = reader_of(self._assertions)
        positions = [position for each in reader.read(np.array([rival])) for position in each.positions]
        read = self._items.searchsorted(told.order.items[positions])
        enough = len(read) >= ROWS_FOR_A_GAP or counts[0] == counts[1]
        if told.population:
            draws = int(reader.positions[rival])
            # A model may have been tuned on the rows with known labels, so it must hold without those too.
            fresh = read[~np.isin(self._items[read], told.order.doubted)]
            ways = (read, draws), (fresh, draws - int((told.order.doubted_positions < draws).sum()))
            lowest = min(population_mean(least[rows], count, risk)[0] for rows, count in ways)
            highest = max(population_mean(most[rows], count, risk)[1] for rows, count in ways)
            return Pair(
                lowest, highest, float(likely[read].sum()) / max(draws, 1), enough and draws > 0, *counts
            )

        unlabelled, rows, facts = counts[0] - counts[1], max(told.counts.rows, 1), self._facts(rival)

        def limit(values: Floats, end: int) -> float:
            found = pool_total(values[read], int(self._assertions.sizes[rival]), risk)[end]
            # Whatever the missing labels say, each moves the total by at most 1.
            reach = least.sum() - unlabelled, most.sum() + unlabelled
            return float(np.clip(found + values[facts].sum(), *reach)) / rows

        total = likely[facts].sum() + self._assertions.sizes[rival] * likely[read].sum() / max(len(read), 1)
        return Pair(limit(least, 0), limit(most, 1), float(total) / rows, enough, *counts)

    def own_loss(self) -> float | None:
        """An estimate of the model's mean loss, if the labels are a fair sample of nearly all the rows.

        They seldom are unless the answers nearly always differ, as no label is asked for where they agree.
        """
        told, model = self._told, self._model
        losses, order = told.losses, told.order
        if order.fetched is not None or len(order.doubted):
            return None
        has_label = np.broadcast_to(losses.answered[losses.units(model, order.items)], (1, len(order.items)))
        run = int(np.append(has_label, False).argmin())
        samples = [order.items[: run if run >= min(_UNBROKEN_RUN, len(order.items)) else 0]]
        for rival in np.flatnonzero(told.counts.differing[model] >= (1 - _MOST_PASSED_OVER) * order.rows):
            differs = losses.answers[rival, order.items] != losses.answers[model, order.items]
            samples.append(order.items[differs][: np.append(has_label[0, differs], False).argmin()])
        low, high, _, unknown = (each[model] for each in losses.limits(max(samples, key=len)))
        if len(low) < _ROWS_FOR_A_SCORE or unknown.mean() > _MOST_PASSED_OVER:
            return None
        return float((low + high)[~unknown].mean()) / 2 / losses.steps

    def _facts(self, rival: int) -> Mask:
        """Whether known labels decide each item, so that the pair does not read it."""
        known = self._told.known
        assert known is not None
        decided = self._told.losses.have(known.units, self._model, np.array([rival]), self._items)
        return decided.ravel() & known.on_item[self._items]


def estimate_sentence(
    stick: Yardstick, gap: float, rival: str, scores: Sequence[float | None], *, ties: bool
) -> str:
    """`scores` are the model's and the rival's. With `ties`, some rows could not be judged."""
    how = " that takes what could not be judged for a tie" * ties
    both = " against ".join(stick.score(each) for each in scores if each is not None) * (None not in scores)
    return f"By an estimate{how}, it is {stick.stands(gap, rival)}{both and f': {both}'}."
