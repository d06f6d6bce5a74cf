"""The columns that an export gains from disagreements and notes."""

from typing import Any

import pyarrow as pa

from tiebreak.data.files.table import heading_key
from tiebreak.labelling.cards import label_text
from tiebreak.phrases import counted, quoted
from tiebreak.study.claim import Export
from tiebreak.study.loop import Loop
from tiebreak.study.reviewing import review_of


def with_review(study: Loop[Any], export: Export) -> Export:
    """A column is added only if it has something in it."""
    review, (table, remarks) = review_of(study), export
    disputes = review.disputes.values()
    columns: dict[str, dict[int, str]] = {
        "disagreement": {each.row: each.state for each in disputes},
        "other_answers": {
            each.row: "; ".join(f"{label_text(other.label)} by {other.by}" for other in each.others)
            for each in disputes
        },
        "notes": {
            row: "\n".join(f"{by}: {text}" for by, text in notes.items())
            for row, notes in review.notes.items()
        },
    }
    for name, cells in columns.items():
        if cells:
            while name in map(heading_key, table.column_names):
                name += " (labellers)"
            by_id = dict(zip(study.ids[list(cells)], cells.values(), strict=True))
            values = [by_id.get(str(each)) for each in table["id"].to_pylist()]
            table = table.append_column(name, pa.array(values, pa.string()))
    listed = set(map(str, table["id"].to_pylist())) if review.notes else set()
    remarks = [
        *remarks,
        *(
            f"{quoted(study.ids[row])} is not in the export, but has a note by {by}: {text}"
            for row, notes in review.notes.items()
            if study.ids[row] not in listed
            for by, text in notes.items()
        ),
    ]
    if count := len(review.open_rows):
        still = counted(count, "disagreement is", "disagreements are")
        remarks = [*remarks, f"{still} still open. The column 'label' has the answer that stands."]
    return Export(table, remarks)
