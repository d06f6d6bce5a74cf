"""One audit of frozen predictions, as a function of the labels."""

import numpy as np

from tiebreak.arrays import UNLABELLED, Codes, Rows
from tiebreak.stats.audit_test import AuditTest
from tiebreak.stats.order import Order
from tiebreak.stats.reader import Queues


class Audit:
    """Reads, in a fresh shuffle, the rows that had no label when `predicted` was frozen."""

    def __init__(
        self,
        key: str,
        predicted: Codes,
        trained_rows: Rows,
        codes: Codes,
        *,
        odds: float,
        risk: float,
        look: int,
        passed_at: int,
    ) -> None:
        """`codes` holds every row's label. The learner keeps it current, and calls `count` for new ones."""
        self._predicted, self._codes = predicted, codes
        self._covered = np.ones(len(codes), dtype=bool)
        self._covered[trained_rows] = False
        rows = np.flatnonzero(self._covered)
        self.labels_before = len(trained_rows)
        self.order = rows[Order.shuffled(key, len(rows)).items]
        self._queue = Queues(self.order, lambda rows: codes[rows] != UNLABELLED)
        self.test = AuditTest(len(rows), odds, risk, look)
        self.wrong = np.zeros(0, dtype=bool)
        """For each row up to the first without a label, whether its prediction is wrong."""
        self.withdrawn = trained_rows
        """Rows outside the audit that have lost their label. Their predictions count as wrong."""
        self.passed_at = passed_at
        """The rows read when it passed. That evidence stands, whatever later rows show."""
        self.mended = 0
        """Wrong predictions that people's labels have replaced, in turn or not."""
        self.count(np.flatnonzero(codes != UNLABELLED))

    def count(self, rows: Rows) -> None:
        """Take note of rows that have just been labelled."""
        codes, predicted = self._codes, self._predicted
        self.mended += int(np.sum(self._covered[rows] & (codes[rows] != predicted[rows])))
        self.withdrawn = self.withdrawn[codes[self.withdrawn] == UNLABELLED]
        read = self._queue.read()
        self.wrong = np.append(self.wrong, codes[read] != predicted[read])

    def proves(self, allowed: int, read: int) -> bool:
        """Whether the first `read` rows prove that at most `allowed` unlabelled ones are wrong."""
        spare = allowed - len(self.withdrawn)
        return spare >= 0 and self.test.refutes(spare + 1 + self.mended, self.wrong[:read])

    def most_errors(self) -> int:
        """The least `allowed` that is proved."""
        most = min(self.test.most_errors(self.wrong[:read]) for read in {self.passed_at, len(self.wrong)})
        return max(most - self.mended, 0) + len(self.withdrawn)

    def waiting_on(self, sample: int, most: int = 20) -> tuple[int, ...]:
        """Rows of the sample without a label, where labels further on cannot count until they have one."""
        ahead = self.order[len(self.wrong) : sample]
        labelled = self._codes[ahead] != UNLABELLED
        # A stray label far ahead holds nothing up, so only a stretch that is mostly labelled counts.
        busy = np.flatnonzero(labelled & (np.cumsum(labelled) * 4 > np.arange(len(ahead))))
        end = busy[-1] if len(busy) else 0
        return tuple(ahead[:end][~labelled[:end]][:most].tolist())
