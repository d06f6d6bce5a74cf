"""What a user says about a table of models' outputs, in Python or on the command line."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any

from tiebreak.errors import TiebreakError


@dataclass(frozen=True, kw_only=True, eq=False)
class ModelArguments:
    """Each is as in `select`, `gate` or `estimate`, but for the last three, which the claim sets."""

    models: Any = None
    model: Any = None
    ids: Any = None
    shown: Any = None
    known: Any = None
    guess: Any = None
    judge: Any = None
    rubric: Any = None
    trust_judge: Any = None
    segments: Any = None
    cluster: Any = None
    class_margin: float | None = None
    model_column: Any = None
    output_column: Any = None
    classes: Any = None
    grades: Any = None
    grade_range: Any = None
    best: Any = None
    real_answers: Any = None
    side_by_side: bool | None = None
    loss: Any = None
    loss_range: Any = None
    measures_one: bool = False
    """Whether the claim is about `model` alone, and the others only save labels."""
    one_will_do: bool = False
    """Whether it is about all the models, and there may be just one."""
    has_baseline: bool = False
    """Whether the first model is the one in use, whose failed calls must not count as wins for another."""

    @property
    def graded(self) -> bool:
        """Whether the outputs are free text."""
        return self.grades is not None or self.grade_range is not None or bool(self.side_by_side)

    @property
    def by_loss(self) -> bool:
        return self.loss is not None or self.loss_range is not None

    @property
    def says_long(self) -> bool:
        return self.model_column is not None or self.output_column is not None

    @property
    def real_starts(self) -> list[str]:
        from tiebreak.study.answers import as_list  # or `--help` would have to load Arrow

        given = [] if self.real_answers is None else as_list(self.real_answers, "real_answers")
        return list(map(str, given))

    def given(self, *names: str) -> dict[str, Any]:
        return {name: value for name in names if (value := getattr(self, name)) is not None}

    def check_side_by_side(self, *, in_memory: bool) -> None:
        if not self.side_by_side:
            return
        if self.given("grades", "grade_range", "best", "classes", "loss", "loss_range", "class_margin"):
            raise TiebreakError(
                "Side by side, the labels are left, right and tie. Give no grades or classes."
            )
        if not in_memory:
            raise TiebreakError(
                "Side by side needs every output in a file or a data frame. It does not read a folder or a "
                "database, or run models on demand."
            )
        if self.trust_judge and self.judge is None:
            raise TiebreakError("Side by side, only a --judge can be trusted. Scores serve as the guess.")

    def check(self) -> None:
        if self.graded + self.by_loss + (self.classes is not None) > 1:
            raise TiebreakError(
                "Labels are classes, grades, or numbers with a loss. Give only one of the three."
            )
        if self.given("best", "real_answers") and not self.graded:
            name = "real_answers" if self.best is None else "The best grade"
            raise TiebreakError(f"{name} goes with grades. Give those too, or leave it out.")
        if self.by_loss and self.given("guess", "judge"):
            raise TiebreakError(
                "A guess or a judge helps with classes and grades, but not with a loss. Leave it out."
            )


def model_arguments(given: Mapping[str, Any]) -> dict[str, Any]:
    """Those of a function's arguments that `ModelArguments` has."""
    return {field.name: given[field.name] for field in fields(ModelArguments) if field.name in given}
