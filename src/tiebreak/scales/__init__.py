"""The kinds of label by which models' answers are judged, one to a file."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from tiebreak import columns
from tiebreak.errors import TiebreakError, TiebreakWarning
from tiebreak.inputs.frames import Roles
from tiebreak.inputs.known import with_earlier
from tiebreak.inputs.long import looks_long, widened
from tiebreak.labels import plain
from tiebreak.scales.base import Answers, Scale
from tiebreak.scales.classes import ClassScale, read_classes
from tiebreak.scales.ends import grade_scale
from tiebreak.scales.failures import refuse_stuck_outputs
from tiebreak.scales.grades import GradeScale, read_grades, unlikely_models
from tiebreak.scales.numbers import NumberScale, read_numbers_by_loss
from tiebreak.scales.outputs import output_texts
from tiebreak.study.answers import as_list
from tiebreak.study.settings import Data, Draft, Settings
from tiebreak.study.source import Source


def read_answers(
    data: Any,
    *,
    models: Any,
    ids: Any,
    shown: Any,
    known: Any,
    guess: Any = None,
    classes: Any = None,
    grades: Any = None,
    grade_range: Any = None,
    best: Any = None,
    real_answers: Any = None,
    loss: Any = None,
    loss_range: Any = None,
    model_column: Any = None,
    output_column: Any = None,
    any_stuck_text: bool = False,
) -> Answers:
    """With `any_stuck_text`, even a plain word is refused as nearly all of a model's outputs."""
    graded, by_loss = (
        grades is not None or grade_range is not None,
        loss is not None or loss_range is not None,
    )
    if graded + by_loss + (classes is not None) > 1:
        raise TiebreakError("Labels are classes, grades, or numbers with a loss. Give only one of the three.")
    if (best is not None or real_answers is not None) and not graded:
        name = "real_answers" if best is None else "The best grade"
        raise TiebreakError(f"{name} goes with grades. Give those too, or leave it out.")
    if by_loss and guess is not None:
        raise TiebreakError("A guess helps with classes and grades, but not with a loss. Leave it out.")
    lacking, item_column, known = "", None, with_earlier(known)
    if model_column is not None or output_column is not None or (graded and looks_long(data, ids)):
        named = {"ids": ids, "guess": guess, "model_column": model_column, "output_column": output_column}
        data, ids, shown, known, guess, lacking, item_column = widened(
            data, graded=graded, models=models, shown=shown, known=known, **named
        )
        models = list(data)
    roles = Roles(data, "predictions", ids=ids, shown=shown, known=None if graded else known)
    roles.warnings += [TiebreakWarning(lacking)] if lacking else []
    if isinstance(guess, str) and not graded:
        guess = roles.take(guess, "guess")

    answers = columns.named_columns(roles.chosen(models, "models", but=roles.shown_names), "predictions")
    if graded:
        roles.warnings += unlikely_models(answers) if models is None else []
        found = read_grades(roles, answers, grade_scale(grades, grade_range, best), guess=guess, known=known)
        real = [] if real_answers is None else list(map(str, as_list(real_answers, "real_answers")))
        refuse_stuck_outputs(answers, output_texts(answers), real, any_text=any_stuck_text)
        found.options.update({"real_answers": real} if real else {})
    elif by_loss:
        found = read_numbers_by_loss(roles, answers, loss=loss, loss_range=loss_range)
    else:
        found = read_classes(roles, answers, classes=classes, guess=guess)
    found.options["models"] = [plain(name) for name in answers]
    return replace(found, item_column=item_column)


def scale_of(options: Mapping[str, Any], data: Data, source: Source) -> Scale:
    kind = GradeScale if "grades" in options else NumberScale if "loss" in options else ClassScale
    return kind(options, data, source, source.units)


def drafted_scale(draft: Draft) -> Scale:
    settings = Settings(draft.job, draft.rows, draft.target, 0, 0, None, draft.classes, False, draft.options)
    return scale_of(draft.options, draft.data, Source(settings, draft.data, ""))
