"""How good a rehearsal's result really is, from the whole truth."""

from typing import Any

import numpy as np

from tiebreak.api.study import Study
from tiebreak.arrays import CANT_TELL
from tiebreak.claims.select.result import SelectResult
from tiebreak.cli.files.grades import GradeFile
from tiebreak.cli.files.models_file import ModelsFile
from tiebreak.cli.files.preferences import PreferenceFile
from tiebreak.labels import Numbers
from tiebreak.phrases import counted, listed, quoted
from tiebreak.study.yardstick import Yardstick


def model_hindsight(source: ModelsFile, study: Study[Any], result: SelectResult) -> str:
    if isinstance(source, PreferenceFile):
        return _by_preferences(source, str(result.best))
    if isinstance(source, GradeFile):
        return _by_grades(source, source.true_means(study), str(result.best), result.yardstick)
    errors = source.true_means(study)
    chosen, best = errors[str(result.best)], min(errors, key=errors.__getitem__)
    stick = result.yardstick
    behind = f"{stick.stands(stick.exact(chosen - errors[best]))} the best model, {quoted(best)}"
    verdict = "the highest of all" if chosen == errors[best] else behind
    accuracy = f"{1 - chosen:.2%}"
    if unsure := int((source.true_labels.codes(study.classes or ()) == CANT_TELL).sum()):
        accuracy = (
            f"{1 - chosen - unsure / source.table.rows:.2%} to {accuracy}, depending on the "
            f'{counted(unsure, "row")} whose truth is "can\'t tell"'
        )
        verdict = f"{verdict}, with a tie on each such row"
    return f"By the whole truth column, the accuracy of {quoted(result.best)} is {accuracy}: {verdict}."


def _by_preferences(source: PreferenceFile, chosen: str) -> str:
    rival, outcomes = min(source.true_outcomes(chosen).items(), key=lambda each: each[1].sum())
    wins, ties, losses = (f"{(outcomes == outcome).mean():.1%}" for outcome in (1, 0, -1))
    return (
        f"By the whole truth column, {quoted(chosen)} wins {wins}, ties {ties} and loses {losses} against "
        f"its closest rival, {quoted(rival)}."
    )


def _by_grades(source: GradeFile, means: dict[str, float], chosen: str, stick: Yardstick) -> str:
    def grade(model: str) -> str:
        if isinstance(scale := source.scale, Numbers):
            return f"{scale.low + means[model] * (scale.high - scale.low):.4g}"
        return f"{means[model]:.2%}"

    ranked = sorted(means, key=means.__getitem__, reverse=True)
    gap = means[ranked[0]] - means[chosen]
    verdict = f"{stick.stands(stick.exact(gap))} the best model" if gap > 1e-12 else "the highest of all"
    ungraded = int(np.isnan(source.true_grades).sum())
    return (
        f"By the whole truth column, the {stick.of} of {quoted(chosen)} is {grade(chosen)}: {verdict}.\n"
        f"True {stick.of}s: {listed([f'{quoted(model)} {grade(model)}' for model in ranked])}."
        + (f" They take the worst grade for {counted(ungraded, 'output')} with none." if ungraded else "")
    )
