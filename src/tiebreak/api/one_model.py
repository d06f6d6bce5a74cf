"""Narrowing a table's or a study's answers to the one model that is to be measured."""

from dataclasses import replace
from typing import Any

import numpy as np

from tiebreak.api.study import Study
from tiebreak.claims.models import ModelsClaim
from tiebreak.errors import TiebreakError
from tiebreak.labels import plain
from tiebreak.phrases import listed, quoted
from tiebreak.scales.base import Answers
from tiebreak.study.loop import claim_of, programs_of
from tiebreak.study.programs import Inherited


def place_of(model: Any, names: list[Any]) -> int:
    """A model need not be named if it is the only one."""
    if (model is not None or len(names) > 1) and plain(model) not in names:
        raise TiebreakError(
            f"model must be one of {listed([quoted(name) for name in names])}; got {model!r}."
        )
    return 0 if model is None else names.index(plain(model))


def only(answers: Answers, place: int) -> Answers:
    """For classes. The other models are kept only as the share of them that answer otherwise."""
    if len(predictions := answers.data["predictions"]) == 1:
        return answers
    dissent = sum(other != predictions[place] for other in predictions) / (len(predictions) - 1)
    data = answers.data | {
        "predictions": predictions[[place]],
        "dissent": np.asarray(dissent, dtype=np.float32),
    }
    own = {name: [answers.options[name][place]] for name in ("models", "invalid")}
    return replace(answers, options=answers.options | own, data=data)


def from_study(study: Study[Any], model: Any) -> tuple[Answers, str]:
    """The study's items and labels, and its scope."""
    claim = claim_of(study)
    if not isinstance(claim, ModelsClaim) or "loss" in claim.options:
        raise TiebreakError("An estimate needs a study of models whose answers are classes or get grades.")
    if not claim.source.holds_all:
        raise TiebreakError(
            "This study has only some of its table's rows. Run the estimate on that table, and bring these "
            "labels with --reuse (in Python, known=study)."
        )
    names, result = claim.scale.models, study.result()
    model = claim.favourite(result) if model is None else plain(model)
    model = next((name for name in names if str(name) == str(model)), model)
    answers = only(
        *claim.scale.again(place_of(model, names), study.classes, {} if claim.population else study.labels)
    )
    if answers.roles.known:
        answers.roles.known = Inherited(answers.roles.known, set().union(*programs_of(study).values()))
    if claim.population:
        answers.data["set_aside"] = claim.reached([answer.row for answer in study.history()])
        if len(answers.data["set_aside"]) == answers.items:
            raise TiebreakError(
                "In population scope an estimate can use only rows that the study never reached, and there "
                "are none. Start from a table of fresh rows."
            )
    return answers, claim.options["scope"]
