"""Models' outputs in memory, encoded for whichever kind of label the user asks for."""

from contextlib import suppress

import numpy as np

from tiebreak.errors import TiebreakError
from tiebreak.inputs.arguments import ModelArguments
from tiebreak.inputs.builder import ModelColumns
from tiebreak.inputs.clusters import read_clusters
from tiebreak.inputs.segments import read_segments
from tiebreak.labels import Classes, plain
from tiebreak.phrases import quoted
from tiebreak.scales.base import EncodedOutputs
from tiebreak.scales.classes import read_classes
from tiebreak.scales.ends import grade_scale
from tiebreak.scales.failures import refuse_stuck_outputs
from tiebreak.scales.grades import read_grades
from tiebreak.scales.numbers import read_numbers_by_loss
from tiebreak.scales.outputs import output_texts
from tiebreak.scales.preferences import read_preferences
from tiebreak.scales.unanswered import unanswered_rows
from tiebreak.scales.verdicts import by_unit, logged_grades, verdict_codes
from tiebreak.stats.fingerprints import fingerprint


def read_predictions(table: ModelColumns, named: ModelArguments) -> EncodedOutputs:
    roles, models = table.roles, table.models
    is_trusted = bool(named.trust_judge) and table.guess is not None
    if named.side_by_side:
        found = read_preferences(roles, models, table.guess)
    elif named.graded:
        scale = grade_scale(named.grades, named.grade_range, named.best)
        if is_trusted:
            models, verdicts = logged_grades(models, table.guess, scale)
        found = read_grades(roles, models, scale, None if is_trusted else table.guess)
        if is_trusted:
            found.data["verdicts"] = by_unit(verdicts, found.data["predictions"])
        elif table.guess is not None and isinstance(scale, Classes):
            with suppress(
                TiebreakError
            ):  # kept as they were given, if they are grades, to check the judge by
                codes = verdict_codes(table.guess, list(models), found.data["predictions"], scale)
                found.data["judged"] = codes.astype(np.float32)
    elif named.by_loss:
        found = read_numbers_by_loss(roles, models, loss=named.loss, loss_range=named.loss_range)
    else:
        found = read_classes(roles, models, classes=named.classes, guess=table.guess)
        if is_trusted:
            found.data["verdicts"] = np.where((codes := found.data.pop("guess")) < 0, np.nan, codes)
    if named.graded:
        real = named.real_starts
        refuse_stuck_outputs(models, output_texts(models), real, any_text=named.has_baseline)
        found.options.update({"real_answers": real} if real else {})
    if is_trusted:
        column = next((each for each in (named.trust_judge, named.guess) if isinstance(each, str)), None)
        name = "the judge behind " + ("the guess" if column is None else f"the column {quoted(column)}")
        found.options["judge"] = {
            "name": name,
            "trusted": True,
            "digest": fingerprint(found.data["verdicts"]),
        }
    found.options["models"] = [plain(name) for name in models]
    declared = None if named.classes is None else found.classes
    if named.has_baseline and len(rows := unanswered_rows(found, models, declared)):
        found.options["unanswered"], found.data["unanswered"] = len(rows), rows
    if table.segments is not None:
        found.options["segments"], found.data["segments"] = read_segments(table.segments, found.items)
    options, data = read_clusters(table.cluster, found.items)
    found.options.update(options)
    found.data.update(data)
    return found if table.measured is None else found.only(table.measured)
