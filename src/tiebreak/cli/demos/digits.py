"""`tiebreak demo`: model selection on scikit-learn's digits, with nothing to download."""

from dataclasses import dataclass
from statistics import median
from typing import Any

from numpy.typing import NDArray

from tiebreak.api.select import select
from tiebreak.cli.demos.bars import bars
from tiebreak.cli.output import command, say, working
from tiebreak.study.programs import REHEARSAL

EPSILON = 0.01
_TRAINING_ROWS = 300
_SHUFFLES = 5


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

    def runs(method: str) -> list[Any]:
        studies = (select(pool.predictions, EPSILON, method=method, seed=seed) for seed in range(_SHUFFLES))
        return [study.run(pool.truth.take, by=REHEARSAL) for study in studies]

    with working("Asking for labels"):
        results, in_random_order = runs("betting"), runs("random")
    typical = sorted(results, key=lambda result: result.labels_used)[_SHUFFLES // 2]
    say(str(typical), "", f"Labels needed for that certificate (median of {_SHUFFLES} shuffles):")
    costs = {
        "Tiebreak": typical.labels_used,
        "random order": median(result.labels_used for result in in_random_order),
        "every row": rows,
    }
    say(*bars(costs))

    say("", "True errors, from all the labels that Tiebreak did not need:")
    errors = {name: (predicted != pool.truth).mean() for name, predicted in pool.predictions.items()}
    for name in sorted(errors, key=errors.__getitem__):
        say(f"  {name:<20} {errors[name]:>6.1%}{'  <- chosen' if name == typical.best else ''}")
    say("", "Next, on a file with one column of predictions per model:", command("select", "predictions.csv"))
