"""What the history can confirm about `train`'s stored audits, before they are read again."""

import numpy as np

from tiebreak.arrays import CANT_TELL
from tiebreak.stats.audits import standing_audit
from tiebreak.study.record import Record


def audit_fault(record: Record) -> str | None:
    """Why the notes cannot be those of audits that were run by the rules, if there is a reason."""
    notes, rows = record.notes, record.settings.rows
    predicted, audits = notes["predicted"], notes["audits"].tolist()
    if predicted.shape != (rows,):
        return f"The stored predictions are not one for each of the {rows:,} rows."
    if any(read < 0 for _, _, read, _ in audits[:-1]):
        return "An audit was started while an earlier one still stood."
    if (standing := standing_audit(notes)) is None:
        return None

    before, sample = standing
    if predicted.min() < CANT_TELL or predicted.max() >= len(record.settings.classes or ()):
        return "Some of the audited predictions are not among the classes."
    if sample < 0:
        return "The last audit's sample has a negative size."
    if notes.get("look", [0])[0] not in (0, sample):
        return "The last audit's exact test is not at its planned sample."
    if before != len(notes["trained_rows"]) or not _was_labelled_set(record, notes["trained_rows"]):
        return "The last audit leaves out other rows than those that had a label when it began."
    return None


def _was_labelled_set(record: Record, rows: np.ndarray) -> bool:
    """Whether at some moment these rows, and no others, had a label."""
    wanted = set(rows.tolist())
    if len(wanted) != len(rows):
        return False
    mismatched = set(wanted)
    for answer in record.history:
        if not mismatched:
            break
        if (answer.label is not None) == (answer.row in wanted):
            mismatched.discard(answer.row)
        else:
            mismatched.add(answer.row)
    return not mismatched
