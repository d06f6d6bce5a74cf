"""Starting each job on a table that stays in an engine."""

from collections.abc import Sequence
from typing import Any

from tiebreak.api.one_model import place_of
from tiebreak.api.opening import Opening, column_name
from tiebreak.api.study import Study
from tiebreak.claims.select.favourite import favourite_option
from tiebreak.engines.answers import DissentCensus, PairsCensus, Values
from tiebreak.engines.scores import ScoresCensus
from tiebreak.engines.values import distinct_values
from tiebreak.errors import TiebreakError
from tiebreak.inputs.segments import segment_names
from tiebreak.labels import Classes, key
from tiebreak.limits import MAX_TABLE_MODELS
from tiebreak.scales.classes import described
from tiebreak.scales.failures import refuse_stuck_predictions
from tiebreak.scales.predictions import check_guess, classes_of
from tiebreak.scales.unanswered import unanswered_keys
from tiebreak.study.settings import Draft


def read_classes(
    opening: Opening, models: Any, *, classes: Any, guess: Any, also: Sequence[str] = ()
) -> tuple[dict[str, Any], Values]:
    """The options that describe the predictions, and the values of their columns and of those in `also`."""

    roles, guesses = opening.roles, [] if guess is None else [column_name(guess, "guess")]
    for name in guesses:
        roles.take(name, "guess")
    chosen = roles.chosen(models, "models", but=roles.shown_names)
    if not 0 < len(names := getattr(chosen, "column_names", [])) <= MAX_TABLE_MODELS:
        raise TiebreakError(
            f"Name between 1 and {MAX_TABLE_MODELS} models, which is the limit for a table in a database; "
            f"got {len(names):,}."
        )
    declared = None if classes is None else Classes(classes)
    values = distinct_values(opening.engine, [*names, *guesses, *also])
    tallies = [[(value.meaning, value.rows) for value in values[name]] for name in names]
    answers = [each for tally in tallies for each in tally]
    refuse_stuck_predictions(names, answers, declared)
    found = classes_of(answers, declared)
    invalid = [sum(count for value, count in tally if found.code(value) is None) for tally in tallies]
    options = described(roles, answers, found, invalid, declared=declared is not None)
    for name in guesses:
        check_guess(any(found.code(value.meaning) is not None for value in values[name]), found)
    source = opening.source | {"models": names, "guess": guess, "classes": found.names}
    return options | {"models": names, "scope": opening.scope, "source": source}, values


def begin_select(
    opening: Opening, options: dict[str, Any], *, models: Any, classes: Any, guess: Any, favourite: Any
) -> Study[Any]:
    described, values = read_classes(opening, models, classes=classes, guess=guess)
    options = options | described
    census = PairsCensus(options | favourite_option(favourite, options, known=opening.has_known))
    survey = census.survey(opening.engine, values)
    return opening.start("select", options["design_epsilon"], options["source"]["classes"], census, survey)


def begin_gate(
    opening: Opening, options: dict[str, Any], models: list[Any], *, segments: Any, **reading: Any
) -> Study[Any]:

    also = [] if segments is None else [column_name(segments, "segments")]
    for name in also:
        opening.roles.take(name, "segments")
    described, values = read_classes(opening, models, also=also, **reading)
    described["source"]["segments"] = segments
    own, others = ([(value.meaning, value.rows) for value in values[name]] for name in described["models"])
    declared = None if reading["classes"] is None else described["source"]["classes"]
    if failed := unanswered_keys(own, others, declared):
        described["unanswered"] = sum(count for value, count in own if key(value) in failed)
        described["source"]["failures"] = sorted(failed)
    names = segment_names([value.meaning for name in also for value in values[name]])
    census = PairsCensus(options | described | {"segments": names})
    survey = census.survey(opening.engine, values)
    return opening.start("gate", options["design_margin"], described["source"]["classes"], census, survey)


def begin_estimate(opening: Opening, within: float, model: Any, models: Any, **reading: Any) -> Study[Any]:
    options, values = read_classes(opening, models, **reading)
    names = options["source"]["models"]
    place = place_of(model, names)
    options["source"]["models"] = [names[place], *names[:place], *names[place + 1 :]]
    own = {name: [options[name][place]] for name in ("models", "invalid")}
    census = DissentCensus(options | own | {"design_within": within})
    survey = census.survey(opening.engine, values)
    return opening.start("estimate", within, options["source"]["classes"], census, survey)


def begin_threshold(opening: Opening, draft: Draft, score: Any) -> Study[Any]:

    opening.roles.take(column_name(score, "score"), "score")
    census = ScoresCensus(draft.options | {"score": score, "source": opening.source | {"score": score}})
    return opening.start(
        "threshold", draft.target, draft.classes or [], census, census.survey(opening.engine)
    )
