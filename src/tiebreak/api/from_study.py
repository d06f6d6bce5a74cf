"""Starting an estimate from another study's items and labels."""

from typing import Any

import numpy as np

from tiebreak.api.judging import rubric_of
from tiebreak.api.starting import begin, take_common
from tiebreak.api.study import Study
from tiebreak.claims.models import ModelsClaim
from tiebreak.errors import TiebreakError
from tiebreak.inputs.builder import place_of
from tiebreak.labels import plain
from tiebreak.study import seen
from tiebreak.study.loop import claim_of, programs_of
from tiebreak.study.programs import Inherited


def estimate_from_study(
    study: Study[Any], target: float, options: dict[str, Any], model: Any, **given: Any
) -> Study[Any]:
    common = take_common(given)
    if named := [name for name, value in given.items() if value is not None]:
        raise TiebreakError(f"An estimate from a study takes {named[0]} from that study. Leave it out.")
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
    found = claim.scale.again(place := place_of(model, names), study.classes, study.labels)
    if found.roles.known:
        found.roles.known = Inherited(found.roles.known, set().union(*programs_of(study).values()))
    reached = claim.reached([answer.row for answer in study.history()])
    reached = np.arange(found.items) if reached is None else reached
    found.data["seen"] = seen.marks(claim.data, claim.units, reached)
    found.data.update({name: claim.data[name] for name in ("clusters",) if name in claim.data})
    found.options.update({name: claim.options[name] for name in ("cluster",) if name in claim.options})
    found.options.update(rubric_of(study))
    found.options["chosen_from"] = claim.choices
    if (sample := claim.sample_for(place)) is None:
        found.data["set_aside"] = reached
    else:
        # The model was there before the study's own labels, so those count in full.
        found.data["set_aside"] = np.arange(found.items) if sample.spent else sample.seen
        found.data["fair"] = np.setdiff1d(reached, sample.doubted)
        found.options.update({"untuned": True} if sample.untuned else {})
    if options["scope"] == "population" and (sample is not None or options.get("untuned")):
        found.options["order"] = claim.key
    return begin(found.draft("estimate", target, options), found.roles, common)
