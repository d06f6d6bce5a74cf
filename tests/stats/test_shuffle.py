from collections import Counter

import numpy as np
from scipy.stats import chisquare

from tiebreak.stats import shuffle as module
from tiebreak.stats.shuffle import shuffle


def test_the_order_is_the_one_that_saved_studies_rely_on():
    assert shuffle("1", 10).tolist() == [4, 2, 9, 1, 5, 8, 0, 6, 3, 7]
    assert shuffle("1", 2_000_000)[:4].tolist() == [436419, 92659, 76605, 1671742]


def test_every_order_is_equally_likely():
    counts = Counter(tuple(shuffle(str(seed), 4)) for seed in range(4800))
    assert len(counts) == 24
    assert chisquare(list(counts.values())).pvalue > 0.001


def test_rows_whose_random_words_tie_are_not_left_in_file_order(monkeypatch):
    real = module.random_words

    def tied_at_first(key, count):
        return real(key, count) if key.endswith("ties") else np.zeros(count, dtype=np.uint64)

    monkeypatch.setattr(module, "random_words", tied_at_first)
    assert len({tuple(shuffle(str(seed), 3)) for seed in range(100)}) == 6
