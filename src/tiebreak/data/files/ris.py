"""RIS, the format in which reference managers and literature databases export."""

import re
from pathlib import Path
from typing import TextIO

import pyarrow as pa
import rispy

from tiebreak.data.files.table import Table
from tiebreak.errors import TiebreakError

RECORD_START = re.compile(r"TY  - ")
# Each column's tags, of which a reference's first is taken, and what joins a tag's lines.
_COLUMNS = {
    "title": (("TI", "T1"), " "),
    "abstract": (("AB", "N2"), " "),
    "keywords": (("KW",), "; "),
    "authors": (("AU", "A1"), "; "),
    "year": (("PY", "Y1"), " "),
    "doi": (("DO",), " "),
}


def read_ris(path: Path, text: TextIO) -> Table:
    """One row per reference. A column that no reference fills is left out."""
    lines = list(text)
    starts = [number for number, line in enumerate(lines, 1) if RECORD_START.match(line)]
    if not starts:
        raise TiebreakError(f"{path} has no references. In RIS, each starts with a line like 'TY  - JOUR'.")
    tags = [tag for its_tags, _ in _COLUMNS.values() for tag in its_tags]
    mapping = {tag: tag for tag in ("TY", *tags)}
    parser = rispy.RisParser(mapping=mapping, list_tags=tags, skip_unknown_tags=True)
    references = []
    for start, following in zip(starts, [*starts[1:], len(lines) + 1], strict=True):
        # One at a time, since the parser drops a reference that has no end, or merges it with the next.
        own = filter(None, map(str.strip, lines[start - 1 : following - 1]))
        if not (found := parser.parse("\n".join(own))):
            raise TiebreakError(
                f"{path}, line {start}: this reference has no closing line 'ER  - '. "
                "The file may be cut short: export it again."
            )
        references += found
    arrays = {}
    for name, (its_tags, joint) in _COLUMNS.items():
        cells = [next((joint.join(each[tag]) for tag in its_tags if tag in each), "") for each in references]
        if any(cells) or name == "title":
            arrays[name] = pa.chunked_array([cells], pa.string())
    return Table(path, list(arrays), len(references), arrays.__getitem__, starts, "line")
