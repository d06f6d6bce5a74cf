"""Starting a `train` study."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import asdict
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from tiebreak.api.judging import judge_option
from tiebreak.api.study import Study, start
from tiebreak.columns import Ids, id_column
from tiebreak.errors import TiebreakError, TiebreakWarning
from tiebreak.inputs.frames import pandas_index
from tiebreak.inputs.known import looks_like_truth
from tiebreak.inputs.roles import Roles
from tiebreak.labels import Classes
from tiebreak.limits import MAX_TRAIN_CELLS, MAX_TRAIN_ROWS, check_rows, share
from tiebreak.study.creation import PathLike
from tiebreak.study.settings import Draft
from tiebreak.training.features.items import Items, read_items
from tiebreak.training.guess import stored_confidence, stored_guess, take_hidden
from tiebreak.training.result import TrainResult


def train(
    items: Any,
    max_error: float | str = 0.05,
    *,
    features: Iterable[Any] | None = None,
    guess: Any = None,
    confidence: Any = None,
    judge: str | None = None,
    rubric: str | PathLike | None = None,
    trust_judge: bool | None = None,
    estimator: Any = None,
    text: str | Iterable[str] | None = None,
    embed: PathLike | None = None,
    delta: float | str = 0.05,
    classes: Iterable[Any] | None = None,
    known: Any = None,
    ids: Any = None,
    shown: Any = None,
    budget: int | None = None,
    max_calls: int | None = None,
    max_cost: float | None = None,
    token_prices: Mapping[str, tuple[float, float]] | None = None,
    seed: int | None = None,
    path: PathLike | None = None,
) -> Study[TrainResult]:
    """Start a study that labels every row, with at most `max_error` of all the labels wrong.

    Args:
        items: A data frame, an array, a sparse matrix or a list of texts. With a guess, it may be None.
        max_error: The share of wrong labels to certify, over all rows.
        features: The columns to learn from. By default, all but those that another argument names. With
            a guess, there need be none.
        guess: A cheap label for every row, such as an LLM's, or its column's name. It is never trusted or
            shown, and only saves labels.
        confidence: How sure each guess is, on any scale where higher is surer, or its column's name. The
            doubtful rows are asked about first. It too is never trusted or shown.
        judge: A chat model that gives both, by the `rubric`.
        estimator: A scikit-learn classifier, or a pipeline, which gets the items as they came.
        text: Columns to read as free text, whatever they look like.
        embed: A sentence embedding model in ONNX, as a hub name or a folder. Needs the `embed` extra.
        classes: The possible labels. By default, each new label starts a class.
        shown: Columns to show a labeller, or their names. By default, the features, unless the items are
            an array or matrix.

    The other arguments are those of `select`.
    """
    from tiebreak.training.estimators import custom

    roles = Roles(items, "items", ids=ids, shown=shown, known=known)
    spending = {"max_calls": max_calls, "max_cost": max_cost, "token_prices": token_prices}
    common = roles.common(delta=delta, seed=seed, path=path, budget=budget, **spending)
    if judge is None and trust_judge:
        raise TiebreakError("Only a judge that is a model can be trusted here. Name one with --judge.")
    if judge is not None and classes is None:
        raise TiebreakError(
            "The judge has to know the classes. List them in --classes (in Python, classes=)."
        )
    judging = judge_option(judge, rubric, trusted=trust_judge, has_guess=guess is not None)
    max_error = share("max_error", max_error)
    names = [] if classes is None else Classes(classes).names
    estimator = None if estimator is None else custom.checked(estimator)
    texts = [text] if isinstance(text, str | int) else list(text or ())
    if guess is None and confidence is not None:
        raise TiebreakError("confidence says how sure a guess is. Give guess too, or leave it out.")
    guess = None if guess is None else take_hidden(roles, items, guess, "guess")
    confidence = None if confidence is None else take_hidden(roles, items, confidence, "confidence")
    given = roles.chosen(features, "features", also=texts)
    if guess is not None and (given is None or (isinstance(given, dict) and not given)):
        given = np.zeros((len(guess), 0))
    _check_size(given)
    read = read_items(given, texts)
    check_rows(len(read))
    if read.layout.width == 0 and guess is None:
        raise TiebreakError("The items have no columns. Give at least one to learn from.")

    data = read.stored() | _stored_index(pandas_index(items), roles.warnings)
    options: dict[str, Any] = {"layout": asdict(read.layout), "estimator": None, "embed": None} | judging
    visible = [name for name in read.layout.kinds if not looks_like_truth(name)]
    if visible and shown is None:
        data["shown"] = read.values.select(visible)
    if guess is not None:
        data["guess"] = stored_guess(guess, names, len(read))
    if confidence is not None:
        row_ids = Ids(len(read), None if roles.ids is None else id_column(roles.ids, len(read)))
        data["confidence"] = stored_confidence(
            confidence, len(read), lambda row, fault: TiebreakError(f"{row_ids.describe(row)}: {fault}")
        )
    if estimator is not None:
        if guess is not None and not read.layout.has_features:
            raise TiebreakError("The estimator has no column to learn from. Add one, or leave it out.")
        options["estimator"] = " ".join(repr(estimator).split())
        if path is not None and (content := custom.dump(estimator)) is not None:
            data["estimator"] = content
    if embed is not None:
        if estimator is not None and custom.takes_raw_items(estimator):
            raise TiebreakError(
                "A pipeline gets the raw items, so it would not see embeddings. Give one only."
            )
        options["embed"], data["embeddings"] = _embedded(read, embed)
    draft = Draft("train", len(read), max_error, names, options, data, classes is None, roles.warnings)
    return start(draft, common, estimator)


def _stored_index(index: Any, warnings: list[TiebreakWarning]) -> dict[str, pa.Table]:
    if index is None:
        return {}
    try:
        frame = import_module("pandas").DataFrame(index=index)
        return {"index": pa.Table.from_pandas(frame, preserve_index=True)}
    except (pa.ArrowException, OverflowError, TypeError, ValueError):
        warnings.append(
            TiebreakWarning("The index cannot be stored as it is, so to_pandas() gives it as text.")
        )
        return _stored_index(index.map(str), warnings)


def _check_size(given: Any) -> None:
    shape = getattr(given, "shape", None) or (len(given) if isinstance(given, list | tuple) else 0,)
    cells = given.nnz if hasattr(given, "tocsr") else np.prod(shape, dtype=float)
    if shape[0] > MAX_TRAIN_ROWS or cells > MAX_TRAIN_CELLS:
        raise TiebreakError(
            f"{shape[0]:,} rows with {cells:,.0f} values are over train's limit of {MAX_TRAIN_ROWS:,} rows "
            f"and {MAX_TRAIN_CELLS:,} values. Split the rows into parts, and run a study on each."
        )


def _embedded(items: Items, model: Any) -> tuple[str, NDArray[Any]]:
    from tiebreak.training.features.embeddings import embed
    from tiebreak.training.features.matrix import joined_text

    if not isinstance(model, str | os.PathLike):
        raise TiebreakError(f"embed must be a hub name or a folder; got {model!r}.")
    if not items.layout.of_kind("text"):
        raise TiebreakError("There is no column of free text to embed. Name one with --text, or text=.")
    name = str(Path(model).resolve() if Path(model).is_dir() else model)
    return name, embed(joined_text(items).to_pylist(), name)
