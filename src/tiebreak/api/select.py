"""Starting a `select` study."""

from collections.abc import Iterable, Mapping
from typing import Any

from tiebreak.api.starting import scope_options, shared_arguments, start_on_models
from tiebreak.api.study import Study
from tiebreak.claims.gap import BETTING_METHODS, gap_options
from tiebreak.claims.select.cheapest import price_option
from tiebreak.claims.select.favourite import favourite_option
from tiebreak.claims.select.result import SelectResult
from tiebreak.errors import TiebreakError
from tiebreak.limits import share
from tiebreak.study.creation import PathLike


def select(
    predictions: Any,
    epsilon: float | str = 0.01,
    *,
    models: Iterable[Any] | None = None,
    grades: Iterable[Any] | None = None,
    grade_range: tuple[float, float] | None = None,
    best: Any = None,
    real_answers: Any = None,
    side_by_side: bool = False,
    guess: Any = None,
    judge: str | None = None,
    rubric: str | PathLike | None = None,
    trust_judge: bool | None = None,
    favourite: Any = None,
    prices: Mapping[Any, float] | None = None,
    model_column: str | None = None,
    output_column: str | None = None,
    delta: float | str = 0.05,
    scope: str = "pool",
    cluster: Any = None,
    untuned: bool = False,
    method: str = "betting",
    bound: str | None = None,
    loss: str | None = None,
    loss_range: tuple[float, float] | None = None,
    classes: Iterable[Any] | None = None,
    known: Any = None,
    ids: Any = None,
    shown: Any = None,
    double: float | str | None = None,
    budget: int | None = None,
    max_calls: int | None = None,
    max_cost: float | None = None,
    token_prices: Mapping[str, tuple[float, float]] | None = None,
    seed: int | None = None,
    path: PathLike | None = None,
) -> Study[SelectResult]:
    """Start a study that finds a model whose error is within `epsilon` of the best one's.

    Args:
        predictions: A data frame, a dict of columns, or an array of rows by models. Or an Ibis table or a
            Spark DataFrame, which stays where it is, and then needs `ids`. Or models from
            `on_demand`, which are run only where that is needed.
        epsilon: The gap to certify, as a share of the rows: 0.01, or "1%".
        models: The columns that hold predictions. By default, those that no other argument names.
        grades: For free-text outputs: the grades that one can get, from worst to best, evenly spaced. What is
            labelled is then one distinct output of one item, and `epsilon` is a share of the scale.
        grade_range: In place of `grades`, the lowest and the highest number that an output can get.
        best: Which end of `grades` is the best. A list that looks reversed is refused without it.
        real_answers: The first words of outputs that are real, though they look like those of a failed run.
        side_by_side: In place of grades, two outputs of an item get one label: "left", "right" or "tie".
            The winner is a model that no rival beats by more than `epsilon` of the items.
        guess: A cheap label for every row, such as an LLM's, or its column's name. With grades, a table with
            a column for each model. It is never trusted, and only saves labels.
        judge: A chat model that gives that guess, on the server at OPENAI_BASE_URL. Needs the `llm` extra.
        rubric: How to label, as a file or a text. Labellers see it, and a judge reads it.
        trust_judge: Makes the verdicts of `judge`, or those in `guess`, the labels. `run` needs no oracle.
        favourite: The model that you expect to win. It saves labels if it does, and costs a few if not.
        prices: A number for each model. The study then finds the cheapest that is good enough: it is within
            `epsilon` of the best, and every cheaper one is more than half of that behind.
        model_column: For a long table, with a row for each item and model: the column that names the model.
            `ids`, `shown`, `guess` and `known` then name columns too. With grades, a table with the columns
            id, model and output is taken for a long one.
        output_column: The column of a long table that holds the outputs.
        delta: The largest chance of a wrong certificate.
        scope: What to stop on: "pool" for these rows, or "population" for new rows like them. The result
            says what is proved for both.
        cluster: A value for each row, or their column's name, if rows were sampled in groups such as
            conversations. By default, a column that plainly is one. "none" for no such groups.
        untuned: Declares that the models were made and chosen without a look at the `known` labels, which
            then count in full for new rows.
        method: "betting"; "random", the same test on every row in turn; or "a2", "dhm", "cal", "passive".
        bound: The confidence bound for one of the papers' methods.
        loss: "hinge" or "squared", for predictions and labels that are real numbers.
        loss_range: What the loss clips predictions and labels to; (-1, 1) if not given.
        classes: The possible labels. By default, those that the models predict.
        known: Labels that you already have, however they were chosen: a column's name, a pandas Series
            (by index) or a dict (by position). With grades, a table with a column for each model.
        ids: A unique id for each row, or the name of their column. Files use them. By default, the positions.
        shown: Columns to show a labeller, or their names.
        double: A share of the labelled rows, such as "10%", to give to a second labeller too.
        budget: The most labels to ask for.
        max_calls, max_cost: The most calls to make to models and the judge, and the most to spend on them.
        token_prices: For each of those, the prices of a million tokens in and out.
        seed: Fixes the shuffle. By default one is drawn and stored.
        path: A new file to keep the study in. By default it lives in memory.
    """
    shared = shared_arguments(locals())
    epsilon = share("epsilon", epsilon)
    options = gap_options(epsilon, scope, method, bound) | scope_options(scope, untuned)
    if side_by_side and (prices is not None or method != "betting"):
        raise TiebreakError("Side by side works with the default method, and without prices.")
    if method not in BETTING_METHODS and any(each is not None for each in (loss, grades, grade_range, guess)):
        raise TiebreakError("With a loss, grades or a guess, the method must be betting or random.")

    def own_options(found: dict[str, Any]) -> dict[str, Any]:
        return favourite_option(favourite, found, known=known is not None) | price_option(prices, found)

    return start_on_models("select", epsilon, options, predictions, own_options=own_options, **shared)
