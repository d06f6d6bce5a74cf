"""Saying so when the labels favour another model than the one that an unfinished result names."""

import numpy as np

from tiebreak.phrases import counted, quoted
from tiebreak.scales.base import Scale
from tiebreak.study.settings import Progress

_ITEMS_AT_ONCE = 4096


def rival_ahead(scale: Scale, progress: Progress, named: int) -> list[str]:
    """The policy gives the likelier models a head start, so the one that it tests may trail on the labels."""
    if not progress.labels or progress.status in ("certified", "conditional"):
        return []
    losses, units = scale.losses(), np.fromiter(progress.labels, np.int64)
    losses.record(units, scale.label_space(progress.settings).codes(list(progress.labels.values())))
    items = np.union1d(losses.items(units), losses.free_items)
    leads, better, worse = np.zeros((3, len(scale.models)), dtype=np.int64)
    for start in range(0, len(items), _ITEMS_AT_ONCE):
        low, high, answered, unknown = losses.limits(items[start : start + _ITEMS_AT_ONCE])
        judged = answered & ~unknown
        both = judged & judged[named]
        gains, setbacks = (
            (one - other).clip(0) * both for one, other in ((low[named], high), (low, high[named]))
        )
        leads += (gains - setbacks).sum(axis=1)
        better += np.count_nonzero(gains, axis=1)
        worse += np.count_nonzero(setbacks, axis=1)
    if leads[rival := int(leads.argmax())] <= 0:
        return []
    words, own = scale.units.words, quoted(scale.models[named])
    return [
        f"The {words.label}s so far favour model {quoted(scale.models[rival])}: it did better than {own} on "
        f"{counted(int(better[rival]), words.item)} and worse on {worse[rival]:,}. Model {own} is only "
        f"the one being tested, a choice that also weighs what was known before any {words.label}."
    ]
