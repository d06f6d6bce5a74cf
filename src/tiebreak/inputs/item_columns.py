"""Which columns of a long table are the items'. A question is never taken for one of the outputs'."""

import re
from collections.abc import Collection, Sequence
from functools import cache
from itertools import pairwise

import pyarrow as pa
import pyarrow.compute as pc

from tiebreak.data.files.pivot import Pivot
from tiebreak.data.files.table import is_text
from tiebreak.errors import TiebreakError
from tiebreak.inputs.blindness import from_models
from tiebreak.inputs.known import looks_like_truth
from tiebreak.inputs.output_columns import describes_item, words
from tiebreak.phrases import quoted

# From the surest name for a question to the least sure. A model may have a prompt, a query or a context of
# its own, so such a column may differ if one that is at least as sure agrees.
_NAMES = (
    {"question"},
    {"query", "problem"},
    {"prompt", "input", "instruction", "message", "text", "task", "source", "src", "ticket", "article"}
    | {"document", "passage"},
    {"context", "title"},
)
_SURE, _PLAIN, _UNSURE = 0, 2, 3
_FILLERS = {"user", "text", "full"}
_ANSWERS = {"answer", "solution", "reference", "gold", "expected", "rubric"}
_FIGURE = re.compile(r"[-+$€£]?[\d.,]+(e[-+]?\d+)? ?([a-z%]{0,3})|\d{1,4}[-/.:]\d\d?[-/.:]\d.{0,35}")
_SAMPLE_ROWS, _SAMPLE_ITEMS = 500, 50_000


def question_rank(name: str) -> int | None:
    """None for a name that does not suggest a question."""
    parts = [word.removesuffix("s") for word in words(name)]
    parts = [word for word in parts if word not in _FILLERS] or [word for word in parts if word == "text"]
    return next((rank for rank, names in enumerate(_NAMES) if parts and names.issuperset(parts)), None)


def of_outputs(
    pivot: Pivot, names: Sequence[str], *, shown: Collection[str] | None, of_items: Collection[str] = ()
) -> list[str]:
    """Those of `names` that belong to the outputs. Refuses an id whose rows have different questions.

    The columns in `shown` and `of_items` need a value on only one of an item's rows.
    """
    stated = {*(shown or ()), *of_items}
    clashing = [name for name in names if pivot.agreement(name).clash]
    agreeing = [name for name in names if name not in clashing]
    patchy = [name for name in agreeing if pivot.agreement(name).gap is not None and name not in stated]

    @cache
    def variety(name: str) -> int:
        return _distinct(pivot.of_items([name])[name][:_SAMPLE_ITEMS])

    def rank_as_witness(name: str) -> int | None:
        if name in (shown or ()):
            return _SURE
        if (rank := question_rank(name)) is not None or name in patchy:
            return rank
        is_other = describes_item(name) or not _ANSWERS.isdisjoint(words(name))
        return _PLAIN if not is_other and _may_ask(pivot, name) else None

    def is_beside_question(name: str, rank: int, witnesses: Sequence[str]) -> bool:
        """A column that tells fewer items apart, like a shared instruction, cannot stand in for it."""
        ranks = ((other, rank_as_witness(other)) for other in witnesses if other != name)
        return any(r is not None and r <= rank and 2 * variety(other) > variety(name) for other, r in ranks)

    def is_given_once(name: str) -> bool:
        if (rank := question_rank(name)) is None:
            return describes_item(name) and not looks_like_truth(name)
        return rank < _PLAIN or not is_beside_question(name, rank, [n for n in agreeing if n not in patchy])

    hidden = [name for name in names if name in clashing or (name in patchy and not is_given_once(name))]
    kept = [name for name in agreeing if name not in hidden]
    for name in hidden:
        rank = question_rank(name)
        if rank is None and (shown is not None or not _may_ask(pivot, name)):
            continue
        if is_beside_question(name, _UNSURE if rank is None else rank, kept):
            continue
        distinct = _distinct(pivot.column(name))
        if rank is None:
            asks = 2 * distinct >= len(pivot.ids)  # grades are fewer
        else:
            asks = rank == _SURE or distinct > len(pivot.models)  # or it names each model's prompt
        if asks:
            raise disagreement(pivot, name)
    # Files may call their questions by different names.
    asking = pivot.of_items(name for name in patchy if name not in hidden and is_question(name))
    for one, other in pairwise(asking):
        if (item := first_unrelated(asking[one], asking[other])) is not None:
            raise TiebreakError(
                f"{pivot.table.path}: the id {quoted(pivot.ids[item].as_py())} has the {quoted(one)} "
                f"{quoted(asking[one][item].as_py())}, but the {quoted(other)} "
                f"{quoted(asking[other][item].as_py())}. Give every model the same question under one id. "
                "If both belong to it, name them in --show (in Python, shown=)."
            )
    return hidden


def is_question(name: str) -> bool:
    return question_rank(name) in range(_UNSURE)


def first_unrelated(one: pa.ChunkedArray, other: pa.ChunkedArray) -> int | None:
    """A row on which neither text holds the other, as a prompt holds its question."""
    for row, cells in enumerate(
        zip(one[:_SAMPLE_ITEMS].to_pylist(), other[:_SAMPLE_ITEMS].to_pylist(), strict=True)
    ):
        shorter, longer = sorted((" ".join(str(cell or "").split()) for cell in cells), key=len)
        if shorter not in longer:
            return row
    return None


def _distinct(values: pa.ChunkedArray) -> int:
    if pa.types.is_nested(values.type) or pa.types.is_null(values.type):  # Arrow cannot count these
        return len(values) - values.null_count
    return pc.count_distinct(values).as_py()


def _may_ask(pivot: Pivot, name: str) -> bool:
    """Whether a column could hold the items themselves: any text but numbers, times, ids and a model's."""
    values = pivot.column(name)
    if (
        not is_text(values)
        or "id" in words(name)
        or from_models(pivot.table.only([name]), (), (), is_data=False)
    ):
        return False
    texts = [text.strip() for text in values.drop_null()[:_SAMPLE_ROWS].to_pylist() if text.strip()]
    return 2 * sum(not _FIGURE.fullmatch(text) for text in texts) > len(texts)


def disagreement(pivot: Pivot, name: str) -> TiebreakError:
    found, table = pivot.agreement(name), pivot.table
    if found.clash is None:
        return table.error(
            found.gap or 0,
            f"only some of an item's outputs have a {quoted(name)}. If it is the question, name it in "
            "--show. Otherwise remove it, or add a column with the question.",
        )
    row, other = found.clash
    here, there = (quoted(pivot.column(name)[each].as_py()) for each in found.clash)
    return table.error(
        row,
        f"the id {quoted(pivot.id_at(row))} has the {quoted(name)} {here}, but {there} at "
        f"{table.place(other)}. Give every model the same question under one id. If only the wording "
        "differs, name a column with the plain question in --show (in Python, shown=).",
    )
