"""`tiebreak demo`: model selection on scikit-learn's digits, with nothing to download."""

import tempfile
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from tiebreak.api.select import select
from tiebreak.claims.select.result import SelectResult
from tiebreak.cli.demos.shared import SHUFFLES, bars, in_browser, ranking, typical
from tiebreak.cli.flow import result_lines
from tiebreak.cli.output import command, say, working
from tiebreak.study.programs import REHEARSAL

_EPSILON = 0.01
# This brings a person's work down to about a minute.
_EPSILON_BY_HAND = 0.02
_TRAINING_ROWS = 300
_PIXELS = 220
_NEXT = ["Next, on a file with one column of predictions per model:", command("select", "predictions.csv")]


@dataclass(frozen=True)
class DemoPool:
    predictions: dict[str, NDArray[Any]]
    truth: NDArray[Any]
    images: NDArray[Any]
    """Rows by 8 by 8, from 0 for paper to 16 for ink."""


def demo_pool() -> DemoPool:
    """Models trained on a few of the handwritten digits, and what they predict for all the others."""
    from sklearn.datasets import load_digits
    from sklearn.ensemble import RandomForestClassifier
    from sklearn.linear_model import LogisticRegression
    from sklearn.model_selection import train_test_split
    from sklearn.naive_bayes import GaussianNB
    from sklearn.neighbors import KNeighborsClassifier
    from sklearn.svm import SVC
    from sklearn.tree import DecisionTreeClassifier

    pixels, digits = load_digits(return_X_y=True)
    seen, pool, seen_digits, truth = train_test_split(
        pixels, digits, train_size=_TRAINING_ROWS, random_state=0
    )
    models = {
        "decision tree": DecisionTreeClassifier(random_state=0),
        "logistic regression": LogisticRegression(max_iter=1000),
        "naive Bayes": GaussianNB(),
        "nearest neighbours": KNeighborsClassifier(),
        "random forest": RandomForestClassifier(50, random_state=0),
        "support vectors": SVC(C=10),
    }
    predictions = {
        name: model.fit(seen / 16, seen_digits).predict(pool / 16) for name, model in models.items()
    }
    return DemoPool(predictions, truth, pool.reshape(-1, 8, 8))


def rehearse(pool: DemoPool) -> None:
    rows = len(pool.truth)
    say(
        f"{len(pool.predictions)} models, each trained just now on {_TRAINING_ROWS} of scikit-learn's "
        f"handwritten digits, have read {rows:,} more. Which one is best? Tiebreak sees no label until it "
        "asks for it.",
        "",
    )

    def by(method: str) -> SelectResult:
        start = partial(select, pool.predictions, _EPSILON, method=method)
        return typical(lambda seed: start(seed=seed).run(pool.truth.take, by=REHEARSAL))

    with working("Asking for labels"):
        result, in_random_order = by("betting"), by("random")
    say(*result_lines(result), "", f"Labels needed for that certificate (median of {SHUFFLES} shuffles):")
    costs = {"Tiebreak": result.labels_used, "random order": in_random_order.labels_used, "every row": rows}
    say(*bars(costs), "", "True errors, from all the labels that Tiebreak did not need:")
    errors = {name: (predicted != pool.truth).mean() for name, predicted in pool.predictions.items()}
    say(*ranking(errors, result.best), "", *_NEXT)


def label_in_browser(pool: DemoPool, **page: Any) -> None:
    models, files = pool.predictions, [""] * len(pool.images)
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        # No other rows are ever asked about.
        for row in np.flatnonzero(np.ptp(list(models.values()), axis=0)):
            files[row] = f"{row}.png"
            _picture(pool.images[row]).save(Path(folder, files[row]), compress_level=1)
        path = Path(folder, "digits.tiebreak")
        study = select(
            models, _EPSILON_BY_HAND, shown={"digit": files}, rubric="Which digit is this?", seed=0, path=path
        )
        say(
            f"Which of {len(models)} models reads {len(files):,} handwritten digits best? Press the "
            "digit that you see, or ? if you can't tell. It takes a few dozen answers, and keeps no file."
        )
        in_browser(study, [*_NEXT, command("label", "predictions.tiebreak")], images=Path(folder), **page)


def _picture(ink: NDArray[Any]) -> Image.Image:
    """Eight pixels by eight are easier to read when smoothed, with the strokes a little thinner."""
    smooth = Image.fromarray(np.pad(ink / 16, 2).astype(np.float32)).resize(
        (_PIXELS, _PIXELS), Image.Resampling.BICUBIC
    )
    return Image.fromarray((255 - 235 * np.clip(np.asarray(smooth) * 1.4 - 0.35, 0, 1)).astype(np.uint8))
