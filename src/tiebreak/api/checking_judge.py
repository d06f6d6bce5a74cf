"""Starting a check of a judge, from a table with its verdicts or from a study that had them as its guess."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from tiebreak.api.judging import rubric_of
from tiebreak.api.starting import begin, draft_on_models, take_common
from tiebreak.api.study import Study
from tiebreak.claims.models import ModelsClaim
from tiebreak.engines.opening import engine_of
from tiebreak.errors import TiebreakError
from tiebreak.inputs.arguments import ModelArguments
from tiebreak.inputs.builder import model_columns
from tiebreak.scales.base import EncodedOutputs
from tiebreak.scales.ends import grade_scale
from tiebreak.scales.outputs import output_texts
from tiebreak.scales.verdicts import verdict_codes
from tiebreak.study.loop import claim_of, programs_of, settings_of
from tiebreak.study.on_demand import OnDemand

_KEPT = ("predictions", "ids", "shown", "clusters")


def check_on_table(table: Any, options: dict[str, Any], reasons: Any, **given: Any) -> Study[Any]:
    """`reasons` may be a table with a column for each model, as the guess is."""
    common, named = take_common(given), ModelArguments(**given)
    if named.trust_judge:
        raise TiebreakError(
            "A judge is checked against people, so it cannot be trusted too. Give one of the two."
        )
    if engine_of(table) is not None or (isinstance(table, OnDemand) and named.judge is None):
        raise TiebreakError(
            "To check a judge, give a file of outputs. A random sample of a large table will do."
        )
    if named.graded and not named.given("guess", "judge"):
        raise TiebreakError(
            "Name the judge's column in --guess, or a model in --judge (in Python, guess= or judge=)."
        )
    # With classes, the one model that is named is the judge.
    own: dict[str, Any] = {"measures_one": True} if not named.graded and named.judge is None else {}
    draft, roles = draft_on_models("estimate", options["design_within"], options, table, **given | own)
    data = {name: value for name, value in draft.data.items() if name not in ("guess", "dissent")}
    if not named.graded and named.guess is not None:
        raise TiebreakError("With classes, name the judge's column in --model, and leave out --guess.")
    if not named.graded and draft.classes and len(draft.classes) == 2:
        try:
            grade_scale(draft.classes, None)
        except TiebreakError:
            raise TiebreakError(
                "The two classes look out of order. List the one that stands for a fail first, in --classes."
            ) from None
    if named.judge is None and not named.graded:
        data["judged"] = np.where(data["predictions"] < 0, np.nan, data["predictions"])
    elif named.judge is None:
        found, space = model_columns(table, named), grade_scale(named.grades, named.grade_range, named.best)
        data["judged"] = verdict_codes(found.guess, list(found.models), data["predictions"], space)
    if isinstance(reasons, Mapping):
        data["reasons"] = _as_table(output_texts({name: reasons[name] for name in draft.options["models"]}))
    return begin(replace(draft, data=data), roles, common)


def check_on_study(study: Study[Any], options: dict[str, Any], **given: Any) -> Study[Any]:
    """The verdicts were fixed before that study's order was drawn, so its order and its grades carry over."""
    common, claim = take_common(given), claim_of(study)
    if named := [name for name, value in given.items() if value is not None]:
        raise TiebreakError(f"A check from a study takes {named[0]} from that study. Leave it out.")
    is_usable = isinstance(claim, ModelsClaim) and claim.scale.graded and claim.source.holds_all
    has_verdicts = "judged" in claim.data or "guessed" in claim.options
    if not (is_usable and study.classes and has_verdicts) or claim.options.get("side_by_side"):
        raise TiebreakError(
            "To check a judge from a study, that study must hold all of its outputs, have grades with names, "
            "and have had the judge as its guess, on that scale. Otherwise give the table."
        )
    assert isinstance(claim, ModelsClaim)
    numbers, said = claim.scale.answers, claim.source.ledger.verdicts
    data = {"judged": np.full(numbers.shape, np.nan)}
    if said:
        codes = claim.label_space(settings_of(study)).codes([each.label for each in said.values()])
        by_unit = np.full(claim.units.count + 1, np.nan)
        by_unit[list(said)] = np.where(codes < 0, np.nan, codes)
        data["judged"] = by_unit[numbers]
    else:
        data["judged"][: len(claim.data["judged"])] = claim.data["judged"]  # added models have none
    data |= {name: claim.data[name] for name in claim.data if name in _KEPT or name.startswith("outputs ")}
    if said:
        texts = [[said[unit].reason if unit in said else "" for unit in own] for own in numbers.tolist()]
        data["reasons"] = _as_table(texts)
    own: dict[str, Any] = {
        name: claim.options[name]
        for name in ("models", "grades", "texts", "invalid", "cluster")
        if name in claim.options
    }
    own |= rubric_of(study)
    sample, items = claim.sample, np.arange(numbers.shape[1])
    data["set_aside"] = items if sample.spent else sample.seen
    if "additions" not in claim.options:
        own["order"], data["fair"] = claim.key, np.setdiff1d(items, sample.doubted)
    by_programs = programs_of(study)
    labels = {row: label for row, label in study.labels.items() if row not in by_programs}
    found = EncodedOutputs(claim.scale.roles(labels), claim.units.count, study.classes, own, data)
    return begin(found.draft("estimate", options["design_within"], options), found.roles, common)


def _as_table(texts: Any) -> pa.Table:
    return pa.table({str(place): own for place, own in enumerate(texts)})
