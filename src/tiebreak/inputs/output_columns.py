"""Telling a wide table's free-text outputs from its other columns. Where that is unclear, the user says."""

import math
from collections.abc import Collection, Iterable, Mapping, Sequence

from tiebreak import columns
from tiebreak.data.files.table import Table
from tiebreak.errors import TiebreakError
from tiebreak.inputs.blindness import Words, first_texts, words
from tiebreak.inputs.known import looks_like_truth
from tiebreak.labels import key, number
from tiebreak.phrases import listed, quoted

_SAMPLE_ROWS = 500
# Whole names, since "prompt_2" and "no_context" are likely to be models.
_OF_THE_ITEM = {
    *("question", "questions", "query", "prompt", "input", "instruction", "instructions", "problem", "task"),
    *("text", "source", "src", "context", "passage", "document", "article", "title", "message", "ticket"),
    *("reference", "references", "ref", "reference answer", "expected answer", "expected output", "rubric"),
    *("gold answers", "category", "topic", "subject", "domain", "language", "difficulty"),
    *("messages", "conversation"),
}
_OF_A_VERDICT = {"grade", "grades", "score", "scores", "judge", "verdict", "rating", "label"}


def is_verdict(name: str) -> bool:
    return not _OF_A_VERDICT.isdisjoint(words(name))


def describes_item(name: str) -> bool:
    """A right answer counts: a grader needs it."""
    return " ".join(words(name)) in _OF_THE_ITEM or (looks_like_truth(name) and not is_verdict(name))


def _rest(name: Words, part: Words) -> Words:
    """What is left of `name` without `part` at one end; nothing if it is not there."""
    if name[: len(part)] == part:
        return name[len(part) :]
    return name[: -len(part)] if name[-len(part) :] == part else ()


def family(names: Iterable[str], common: str) -> dict[Words, str]:
    """The columns such as judge_MODEL or MODEL_judge, by the model's part."""
    return {rest: name for name in names if (rest := _rest(words(name), words(common)))}


def spellings(models: Sequence[str]) -> dict[str, list[Words]]:
    """Each model's name in full, and without the words at an end that they all have, as in output_MODEL."""
    full = [words(model) for model in models]
    short = full
    for end, rest in ((0, slice(1, None)), (-1, slice(-1))):
        if all(len(name) > 1 for name in short) and len({name[end] for name in short}) == 1:
            short = [name[rest] for name in short]
    return {model: [one, other] for model, one, other in zip(models, full, short, strict=True)}


def of_each_model(
    columns: Mapping[Words, str], name: str, models: Sequence[str], *, table: object, named_by: str
) -> dict[str, str]:
    """Each model's column in the family called `name`."""
    found: dict[str, str] = {}
    for model, parts in spellings(models).items():
        parts += [()] if len(models) == 1 else []
        if (column := next((columns[part] for part in parts if part in columns), None)) is None:
            raise TiebreakError(
                f"{table} has no column {quoted(f'{name}_{model}')} or {quoted(f'{model}_{name}')}. Each "
                f"model's outputs need their own {quoted(name)}: add it, or leave the model out of "
                f"{named_by}."
            )
        if twin := next((other for other, its in found.items() if its == column), None):
            raise TiebreakError(
                f"In {table}, the column {quoted(column)} could go with the model {quoted(twin)} or with "
                f"{quoted(model)}. Rename one model, so that they differ in more than letter case and signs."
            )
        found[model] = column
    return found


def about_models(names: Iterable[str], models: Sequence[str]) -> list[str]:
    """The columns that are named after one of the models."""
    parts = {part for each in spellings(models).values() for part in each}
    return [name for name in names if any(_rest(words(name), part) for part in parts)]


def find_outputs(table: Table, grades: Collection[str], *, item_is_shown: bool, least: int) -> list[str]:
    """The models among columns that have no role yet."""
    rest = [name for name in table if not describes_item(name)]
    samples = {
        name: first_texts(columns.column(table[name], name).drop_null(), _SAMPLE_ROWS) for name in rest
    }
    on_scale = set(map(key, grades))
    marks = [
        name
        for name, sample in samples.items()
        if sample and all(text in on_scale or not math.isnan(number(text)) for text in sample)
    ]
    models = [name for name in rest if name not in marks]
    variety = {name: len(set(samples[name])) / len(samples[name]) for name in models if samples[name]}
    doubts = [name for name in marks if not is_verdict(name) and name not in about_models(marks, models)]
    doubts += [name for name in variety if is_verdict(name) or variety[name] < max(variety.values()) / 4]
    doubts += [name for name in models if name not in variety]
    if doubts:
        cause = f"{listed([quoted(name) for name in doubts])} may or may not be among them"
    elif len(models) < least:
        cause = "too few hold free text"
    elif len(rest) == len(table) and not item_is_shown and len(models) > 1 and not _alike(models):
        cause = "any of them could be the question"
    else:
        return models
    raise TiebreakError(
        f"Cannot tell which columns of {table.path} are the models' outputs: {cause}. Name them with "
        f"--models, from {listed([quoted(name) for name in table], 30)}. If each row is one model's output, "
        "give --model-column and --output-column."
    )


def _alike(models: Sequence[str]) -> bool:
    return all(full != short for full, short in spellings(models).values())
