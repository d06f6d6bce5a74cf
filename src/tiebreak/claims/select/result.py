"""What `select` hands back."""

from dataclasses import dataclass, field

from tiebreak.claims.gap import GapResult
from tiebreak.labels import Name
from tiebreak.study.result import ADVICE


@dataclass(frozen=True, kw_only=True)
class SelectResult(GapResult):
    best: Name
    """The model's column name, or its position in an array."""
    twins: tuple[Name, ...]
    """The other models that predict as `best` does on every row."""
    invalid: dict[Name, int]
    """For each model that has any, its number of predictions that are empty or outside the classes."""
    loss: str | None
    """None where the gap is in plain error or in grades."""
    items: int = field(metadata=ADVICE)
    """The rows of the table. With grades, `rows` counts their distinct outputs."""

    @property
    def in_errors(self) -> bool:
        return self.loss is None

    @property
    def penalty(self) -> str:
        return "loss"

    @property
    def follow_up(self) -> tuple[str, str] | None:
        offer = f"To learn how good the winner is, reusing these {self.label_noun}s:"
        return None if self.loss or self.runs_saved is not None else (offer, "estimate")

    @property
    def headline(self) -> str:
        return f"Choose {self.best}" if isinstance(self.best, str) else f"Choose model {self.best}"
