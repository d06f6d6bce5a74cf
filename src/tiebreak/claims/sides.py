"""What `select` and `gate` share side by side: reading items both ways round, and wins, ties and losses."""

from collections.abc import Iterable
from typing import TypedDict

import numpy as np
import pyarrow as pa

from tiebreak.arrays import Integers, Rows
from tiebreak.claims.models import ModelsClaim
from tiebreak.claims.pairs import ROWS_FOR_A_GAP
from tiebreak.labels import Name
from tiebreak.phrases import quoted
from tiebreak.scales.preferences import PreferenceScale
from tiebreak.stats.comparisons import Comparisons
from tiebreak.stats.draws import Clusters, StepToSource
from tiebreak.stats.losses import in_pieces
from tiebreak.stats.order import Order
from tiebreak.stats.preferences import WAYS, with_sides
from tiebreak.stats.proof import reader_of
from tiebreak.study.sample import FairRows
from tiebreak.study.settings import Settings


class HeadToHead(TypedDict):
    """A model against one rival, in shares of the items. These are estimates, with no guarantee."""

    rival: Name
    wins: float
    ties: float
    losses: float


class SideBySideClaim(ModelsClaim):
    scale: PreferenceScale

    def reading(self, order: Order, sample: FairRows) -> Order:
        """Two readings of one item are no two draws from the source."""
        once = self.population and self.reads_draws_of(sample)
        return with_sides(super().reading(order, sample), once=once)

    def step(self, sample: FairRows | None = None, part: float = 1.0) -> StepToSource | None:
        """An item's two rows were drawn together."""
        if (step := super().step(sample, part)) is None:
            return None
        number, largest, of_item = step.clusters
        clusters = Clusters(number, WAYS * largest, None if of_item is None else of_item.repeat(WAYS))
        return step._replace(clusters=clusters, doubted=WAYS * step.doubted)

    def scale_note(self, settings: Settings) -> str:
        return "Net wins are wins less losses, averaged over which output is on the left."

    def worth_guessing(self) -> Rows:
        """One way round will do, since the judge is asked both."""
        _, left, right = self.scale.units.numbers.parts(np.arange(self.rows))
        return np.flatnonzero(left < right)

    def outputs(self, items: Rows) -> list[pa.ChunkedArray]:
        return [texts.take(items) for texts in self.scale.units.texts()]

    def head_to_head(self, told: Comparisons, model: int) -> tuple[HeadToHead, ...]:
        """Against each rival that it has met often enough, the closest first. Open rows go as those read."""
        losses, names = told.losses, self.scale.models

        def tally(rows: Rows) -> Integers:
            """By rival: the rows lost, tied, won, and open. "Can't tell" is a tie."""
            low, _, answered, unknown = losses.limits(rows, beside=model)
            outcomes = np.where(answered, low * ~unknown + 1, 3)
            return (outcomes[..., None] == np.arange(4)).sum(axis=1)

        every_row = np.arange(losses.answers.shape[1])
        whole = np.sum(list(map(tally, in_pieces(every_row, len(names)))), axis=0)
        read = np.zeros((len(names), 3))
        rivals = np.delete(np.arange(len(names)), model)
        for members, positions, own in reader_of(told.assertions(model, worst_case=False)).read(rivals):
            rows = told.order.items[positions]
            low, _, _, unknown = (each[members] for each in losses.limits(rows, beside=model))
            asked = own & (losses.answers[:, rows][members] >= 0) & (losses.answers[model, rows] >= 0)
            read[members] += (((low * ~unknown)[..., None] == np.arange(-1, 2)) & asked[..., None]).sum(
                axis=1
            )
        found = []
        for rival in rivals.tolist():
            (*settled, open_), sample = whole[rival], read[rival]
            if sample.sum() >= ROWS_FOR_A_GAP or not open_:
                lost, tied, won = (
                    (settled + open_ * sample / max(sample.sum(), 1)) / len(every_row)
                ).tolist()
                found.append(HeadToHead(rival=names[rival], wins=won, ties=tied, losses=lost))
        return tuple(sorted(found, key=lambda each: each["wins"] - each["losses"]))


def preference(model: Name, records: Iterable[HeadToHead]) -> str:
    """A sentence on the first of these, if there is one."""
    for each in records:
        wins, ties, losses = (f"{share:.0%}" for share in (each["wins"], each["ties"], each["losses"]))
        stands = (
            "level with" if wins == losses else "preferred to" if each["wins"] > each["losses"] else "behind"
        )
        return (
            f"By an estimate, {quoted(model)} is {stands} {quoted(each['rival'])}: it wins {wins}, ties "
            f"{ties} and loses {losses}."
        )
    return ""
