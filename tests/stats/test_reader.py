"""The reader against a plain loop."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from tiebreak.stats.reader import Queues, Reader


class Masks:
    def __init__(self, own):
        self._own, self.labelled = own, np.zeros(own.shape[1], dtype=bool)

    def region(self, members, start, stop):
        return start + np.flatnonzero(self._own[members, start:stop].any(axis=0))

    def own(self, members, positions):
        return self._own[members][:, positions]

    def ready(self, members, positions):
        return self.labelled[positions]


@given(st.integers(0, 10**6), st.integers(1, 5), st.integers(1, 120))
def test_each_member_reads_its_own_rows_in_turn_up_to_the_first_without_a_label(seed, members, rows):
    rng = np.random.default_rng(seed)
    own, ends = rng.random((members, rows)) < rng.random((members, 1)), rng.integers(rows + 1, size=members)
    masks = Masks(own)
    reader, read = Reader(masks, ends), [[] for _ in range(members)]
    for batch in np.array_split(np.argsort(np.arange(rows) + rng.normal(0, 9, rows)), 7):
        masks.labelled[batch] = True
        for stretch in reader.read(np.arange(members)):
            for member, taken in zip(stretch.members, stretch.read, strict=True):
                read[member] += stretch.positions[taken].tolist()
        for member in range(members):
            waits_at = min(np.flatnonzero(own[member] & ~masks.labelled).min(initial=rows), ends[member])
            assert read[member] == np.flatnonzero(own[member, :waits_at]).tolist()
            assert reader.positions[member] == waits_at


def test_each_run_of_a_queue_waits_by_itself():
    labelled = np.isin(np.arange(8), [7, 6, 3, 2])
    queues = Queues(np.arange(8)[::-1], labelled.take, np.array([3, 0, 1, 4]))
    assert [queues.read(run).tolist() for run in range(4)] == [[7, 6], [], [], [3, 2]]
    labelled[:] = True
    assert [queues.read(run).tolist() for run in range(4)] == [[5], [], [4], [1, 0]]
