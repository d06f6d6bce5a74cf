"""Further columns of a table that stays in an engine, as models that join a study."""

from collections.abc import Sequence
from typing import Any

from tiebreak.engines.answers import Values
from tiebreak.engines.engine import Engine
from tiebreak.engines.values import distinct_values
from tiebreak.errors import TiebreakError
from tiebreak.labels import Classes
from tiebreak.limits import check_table_models
from tiebreak.phrases import listed, quoted
from tiebreak.scales import strays
from tiebreak.scales.failures import refuse_stuck_predictions
from tiebreak.study.settings import Settings


def with_newcomers(engine: Engine, names: Sequence[str], settings: Settings) -> tuple[dict[str, Any], Values]:
    """The options that change, and the values of all the columns that the study will then use."""
    old, classes = settings.options, Classes(settings.classes or ())
    source, models = old["source"], [*old["models"], *names]
    check_table_models(len(models))
    added = [*source.get("added", ()), {"after": len(old["models"]), "classes": classes.names}]
    options = {
        "models": models,
        "source": source | {"address": engine.address, "models": models, "added": added},
    }
    if "grades" in old:
        return options, {}
    values = distinct_values(engine, [*models, *([] if source["guess"] is None else [source["guess"]])])
    tallies = [[(value.meaning, value.rows) for value in values[name]] for name in names]
    answers = [each for tally in tallies for each in tally]
    refuse_stuck_predictions(list(names), answers, classes)
    invalid = [sum(count for value, count in tally if classes.code(value) is None) for tally in tallies]
    if settings.rows in invalid:
        raise TiebreakError(
            f"No prediction of {quoted(names[invalid.index(settings.rows)])} is one of the classes "
            f"({listed([quoted(name) for name in classes.names])}). Name the models."
        )
    outside = strays.outside(answers, classes)
    return options | {"invalid": old["invalid"] + invalid, "strays": old["strays"] + outside}, values
