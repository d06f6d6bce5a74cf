"""Finding a study's rows by ids that a spreadsheet may have changed."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tiebreak.data.files.writing import unguarded
from tiebreak.errors import AnswerError
from tiebreak.phrases import listed, quoted
from tiebreak.study.units import Units

_WHOLE_NUMBER = re.compile(r"(\d+)[.,]0{1,2}|([1-9]\d{0,2}(?:[,. '\xa0\u202f]\d{3})+)")
_ROUNDED = re.compile(r"\d([.,]\d+)?E\+\d+", re.IGNORECASE)
_PADDED = re.compile(r"0\d+")


def _loose(text: str) -> str:
    return pc.utf8_lower(text).as_py().lstrip("0")


def _readings(written: str) -> list[str]:
    """What the id may have been, the most literal reading first."""
    text = written.strip()
    readings = [written, text, unguarded(text), text.removeprefix("'")]
    if number := _WHOLE_NUMBER.fullmatch(text):
        readings.append(number[1] or re.sub(r"\D", "", number[2]))
    return list(dict.fromkeys(readings))


def _items(units: Units, texts: Iterable[str]) -> Iterator[int]:
    """Those that these ids may belong to. Working out every unit's id could mean reading every text."""
    wanted = pa.array({_loose(units.item_id(text).strip()) for text in texts}, pa.large_string())
    start = 0
    for chunk in units.item_ids.column().chunks:
        loose = pc.utf8_ltrim(pc.utf8_lower(pc.utf8_trim_whitespace(chunk)), "0")
        yield from (start + np.flatnonzero(pc.is_in(loose, wanted).to_numpy(zero_copy_only=False))).tolist()
        start += len(chunk)


def find_rows(
    written: Sequence[str], units: Units, resembles: Callable[[int, int], bool], *, verbatim: bool = False
) -> list[int]:
    """The row that each written id means. Letter case and leading zeros may be lost, if no doubt results.

    `resembles(index, row)` says whether the rest of that line is that row's. `verbatim` says that no
    spreadsheet can have touched the ids.
    """
    readings = [_readings(text) for text in written]
    alike: dict[str, dict[str, int]] = {}
    for item in _items(units, {text for texts in readings for text in texts}):
        for row in units.of_item(item):
            name = units.ids.text(row)
            alike.setdefault(_loose(name.strip()), {})[name] = row
    zeros_kept = verbatim or any(_PADDED.fullmatch(text.strip()) for text in written)

    def row_of(index: int) -> int:
        text = written[index].strip()
        if not text:
            raise AnswerError("there is a label but no id. Put the id back.", index)
        for reading in readings[index]:
            found = alike.get(_loose(reading), {})
            if len(found) == 1:
                return next(iter(found.values()))
            if reading in found and (zeros_kept or not reading.isdigit() or text.startswith("'")):
                return found[reading]
            if len(similar := [row for row in found.values() if resembles(index, row)]) == 1:
                return similar[0]
            if found:
                raise AnswerError(
                    f"the id {quoted(text)} could be any of {listed([quoted(name) for name in found])}. "
                    "Write the one you mean in full, after an apostrophe (').",
                    index,
                )
        advice = (
            "A spreadsheet has rounded it: ask for an .xlsx sheet, which keeps ids as text."
            if _ROUNDED.fullmatch(text)
            else "Check that the file belongs to this study."
        )
        raise AnswerError(f"the study has no {units.words.unit} with the id {quoted(text)}. {advice}", index)

    return [row_of(index) for index in range(len(written))]
