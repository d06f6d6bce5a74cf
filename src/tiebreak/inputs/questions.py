"""Files that give the items' questions and no outputs, to be joined by id."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow.compute as pc

from tiebreak.data.files.pivot import Pivot, is_filled
from tiebreak.data.files.stacking import renamed
from tiebreak.data.files.table import Table, is_text
from tiebreak.data.logs import TOOLS
from tiebreak.data.logs.log import FILE_LINK
from tiebreak.data.logs.openai_batch import SYSTEM_PROMPT
from tiebreak.errors import TiebreakError
from tiebreak.inputs.item_columns import question_rank
from tiebreak.inputs.known import looks_like_truth
from tiebreak.inputs.output_columns import describes_item, words
from tiebreak.phrases import counted, listed, quoted

_ID_NAMES = ("id", "custom_id", "question_id", "doc_id")
_OF_A_MODEL = {"model", "output", "response", "completion", "generation", "prediction", "reply", "result"}


def as_questions(
    table: Table, answered: Sequence[Table], ids: str, output: str, named: Sequence[str]
) -> Table:
    """With its ids in the column `ids`. `named` are the columns that options mention.

    The file could be a model's, with its outputs under another name, so an unknown column is left out.
    """
    own_ids = next(filter(None, map(table.find, (ids, *_ID_NAMES))), table.index)
    names, asked_for = [name for name in table if name != own_ids], set(map(table.find, named))
    if own_ids is None or not names or any(_is_of_a_model(name) for name in names if name not in asked_for):
        raise no_outputs(table, output)
    kept = [name for name in names if name in asked_for or _is_of_the_item(name)]
    if not kept and len(names) == 1 and not any(map(_is_of_the_item, answered[0])):
        kept = names
    notes = [*table.notes, f"Took {table.path} for the questions, as it has no outputs."]
    if left_out := listed([quoted(name) for name in names if name not in kept]):
        if all(answered[0].find(name) for name in kept):  # so it is not there for its questions
            raise no_outputs(table, output)
        notes.append(f"Not shown, as they may be a model's outputs: {left_out}. See --show.")
    return renamed(replace(table, names=[own_ids, *kept], notes=notes), own_ids, ids)


def _is_of_a_model(name: str) -> bool:
    return any(word.removesuffix("s") in _OF_A_MODEL for word in words(name)[:1])


def _is_of_the_item(name: str) -> bool:
    return describes_item(name) or question_rank(name) is not None or name == SYSTEM_PROMPT


def no_outputs(table: Table, output: str) -> TiebreakError:
    return TiebreakError(
        f"{table.path} has no column {quoted(output)} for the outputs (--output-column), and is no log that "
        f"Tiebreak knows ({listed(TOOLS)}). Its columns are {listed([quoted(name) for name in table], 30)}. "
        "A file of questions has the columns id and question, and goes beside the models' files."
    )


def check_asked(pivot: Pivot, items: Table, shown: Sequence[str] | None, wanted: str) -> None:
    """Refuse an item that would reach its graders with no question. `wanted` is the file that has it."""
    is_asked = np.zeros(items.rows, dtype=bool)
    if shown is None:
        shown = [name for name in items if not looks_like_truth(name) and name != SYSTEM_PROMPT]
    elif not all(map(items.find, shown)):
        return  # --show is refused in its turn
    for name in filter(None, map(items.find, shown)):
        values = items[name]
        if is_text(values):
            values = pc.if_else(pc.starts_with(values, FILE_LINK), None, values)
        is_asked |= is_filled(values)
    if not is_asked.all():
        first = quoted(pivot.ids[int(is_asked.argmin())].as_py())
        raise TiebreakError(
            f"{items.path} has no question for {counted(int((~is_asked).sum()), 'item')}, such as the id "
            f'{first}. Give {wanted} as one more FILE. To judge outputs alone, give --show "".'
        )
