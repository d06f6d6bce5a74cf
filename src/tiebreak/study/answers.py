"""Checking a batch of answers before any of it is kept."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from datetime import UTC, datetime
from typing import Any

import numpy as np

from tiebreak.columns import Ids
from tiebreak.errors import AnswerError, ClashError, TiebreakError
from tiebreak.labels import SKIP, Classes, Label, Numbers, Skip, plain
from tiebreak.phrases import counted, quoted
from tiebreak.study.history import Answer


def as_list(values: Any, what: str) -> list[Any]:
    """A sequence of any library as a list; a single value as a list of one."""
    if isinstance(values, list | tuple):
        return list(values)
    if isinstance(values, np.ndarray) and values.shape[1:] == (1,):
        values = values[:, 0]
    if isinstance(values, Mapping) or getattr(values, "ndim", 1) > 1 or hasattr(values, "column_names"):
        raise TiebreakError(f"{what} must be a flat list; got {type(values).__name__}.")
    single = isinstance(values, str | bytes) or not isinstance(values, Iterable)
    return [values] if single or getattr(values, "ndim", 1) == 0 else list(values)


def positions(rows: Any, count: int) -> list[int]:
    """`rows` as checked positions in a pool of `count` rows."""
    checked = [plain(row) for row in as_list(rows, "rows")]
    for index, row in enumerate(checked):
        if isinstance(row, bool) or not isinstance(row, int) or not 0 <= row < count:
            raise AnswerError(
                f"{quoted(row)} is not a row's position. Give whole numbers from 0 to {count - 1}, "
                "as ask returns them.",
                index,
            )
    return checked  # type: ignore[return-value]


def matched(
    rows: list[int], labels: list[Any], space: Classes | Numbers, ids: Callable[[], Ids]
) -> Iterator[Label]:
    """Each label in the study's own spelling. Only a refusal reads the `ids`."""
    if len(rows) != len(labels):
        raise TiebreakError(
            f"Got {counted(len(labels), 'label')} for {counted(len(rows), 'row')}. Give one label per row."
        )
    for index, (row, value) in enumerate(zip(rows, labels, strict=True)):
        try:
            yield space.match(value)
        except AnswerError as error:
            raise ids().refusal(row, index, error.fault, error.advice) from None


def new_labels(
    rows: list[int],
    labels: list[Any],
    space: Classes | Numbers,
    current: Mapping[int, Label],
    *,
    replace: bool | Skip,
    ids: Callable[[], Ids],
) -> dict[int, Label]:
    """The matched labels that change something. One bad answer refuses them all."""
    told: dict[int, Label] = {}
    for index, label in enumerate(matched(rows, labels, space, ids)):
        row = rows[index]
        if told.setdefault(row, label) != label:
            fault = f"it is labelled both {quoted(told[row])} and {quoted(label)}."
            raise ids().refusal(row, index, fault, "Keep one.", ClashError)
        may_change = current.get(row) is SKIP if replace is SKIP else replace
        if not may_change and current.get(row, label) != label:
            fault = f"it already has the label {quoted(current[row])}, not {quoted(label)}."
            advice = "Leave it out to keep that, or use --replace (in Python, replace=True)."
            raise ids().refusal(row, index, fault, advice, ClashError)
    return {row: label for row, label in told.items() if current.get(row) != label}


def labeller(by: str | None) -> str:
    """The name given, or else the user's login."""
    return by or os.environ.get("USER") or os.environ.get("USERNAME") or "unknown"


def as_answers(labels: Mapping[int, Label | None], by: str | Mapping[int, str] | None) -> list[Answer]:
    """Lines for the history. `by` is one name, or a name for each row."""
    names = by if isinstance(by, Mapping) else dict.fromkeys(labels, by)
    return dated(labels, labels.values(), map(names.get, labels))


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


def dated(rows: Iterable[int], labels: Iterable[Label | None], names: Iterable[str | None]) -> list[Answer]:
    at, lines = now(), zip(rows, labels, names, strict=True)
    return [Answer(row, label, str(labeller(name)), at) for row, label, name in lines]
