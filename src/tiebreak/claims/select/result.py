"""What `select` hands back."""

from dataclasses import dataclass, field
from typing import TypedDict

from tiebreak.claims.gap import GapResult
from tiebreak.labels import Name
from tiebreak.phrases import capitalised, counted, sentences, short_name, sureness
from tiebreak.study.result import ADVICE, PER_ROW
from tiebreak.study.summary import KeyFigure, without_empty_columns
from tiebreak.study.yardstick import Yardstick

_MODELS_TO_PRINT = 12


class Standing(TypedDict):
    model: Name
    score: float | None
    """An estimate of its accuracy or mean grade. None unless the labels are a fair sample for that."""
    behind: float | None
    """An estimate of how far it is behind `best`, as a share of the scale. None with too few labels."""
    low: float
    high: float
    """Limits on that, which hold for all the models together."""
    differing: int
    labelled: int
    """The rows on which it differs from `best`, and those of them that have their labels."""


def shown_standing(rival: Standing, stick: Yardstick, epsilon: float) -> tuple[float, float, float | None]:
    """Its limits and its estimate, as they are rounded for a reader."""
    low, high = stick.down(rival["low"], -epsilon), stick.up(rival["high"])
    return low, high, None if rival["behind"] is None else stick.rough(rival["behind"], low, high)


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
    standings: tuple[Standing, ...] = field(metadata=ADVICE, repr=False)
    """`best`, and then the others from the closest. Empty where `scores` or `head_to_head` take its place."""
    standings_risk: float = field(metadata=PER_ROW, repr=False)

    @property
    def in_errors(self) -> bool:
        return self.loss is None

    @property
    def penalty(self) -> str:
        return "loss"

    @property
    def follow_up(self) -> tuple[str, str] | None:
        offer = f"To prove how good the winner is, reusing these {self.label_noun}s:"
        return None if self.loss or self.runs_saved is not None else (offer, "estimate")

    @property
    def headline(self) -> str:
        return f"Choose {self.best}" if isinstance(self.best, str) else f"Choose model {self.best}"

    @property
    def findings(self) -> list[KeyFigure]:
        found, stick = [], self.yardstick
        for rival in self.standings[1:2]:
            if (behind := shown_standing(rival, stick, self.epsilon)[2]) is not None:
                name = f"{'Behind' if behind < 0 else 'Ahead of'} {short_name(rival['model'])} by"
                found.append(KeyFigure(name, stick.amount(abs(behind)), f"{stick.of_what}, an estimate"))
        for own in self.standings[:1]:
            if own["score"] is not None:
                found.append(KeyFigure(capitalised(stick.of), stick.score(own["score"]), "an estimate"))
        return found + super().findings

    @property
    def standings_table(self) -> list[list[str]]:
        stick = self.yardstick
        lines: list[list[str]] = []
        for each in self.standings:
            low, high, behind = shown_standing(each, stick, self.epsilon)
            against = ["" if behind is None else stick.side(behind), stick.between(low, high)]
            lines.append(
                [
                    short_name(each["model"]),
                    "" if each["score"] is None else stick.score(each["score"]),
                    *(against if lines else ["", ""]),
                    f"{each['labelled']:,} of {each['differing']:,}" if lines else "",
                ]
            )
        headings = [
            "Model",
            f"{capitalised(stick.of)} (estimate)",
            "Gap (estimate)",
            "Gap (proved)",
            "Judged",
        ]
        return without_empty_columns([headings, *lines]) if lines[1:] else []

    @property
    def breakdown(self) -> list[list[str]]:
        return self.standings_table[: _MODELS_TO_PRINT + 1]

    @property
    def standings_note(self) -> str:
        best = short_name(self.best)
        return sentences(
            f"Gaps are to {best} {self.where}, in {self.yardstick.title}.",
            f"The proved ranges hold together with {sureness(self.standings_risk)} confidence.",
            f'"Judged" counts where a model\'s answer differs from that of {best}.',
            "A model with few of those judged has no estimate."
            * any(each["behind"] is None for each in self.standings),
        )

    @property
    def breakdown_note(self) -> str:
        more = max(len(self.standings) - _MODELS_TO_PRINT, 0)
        return sentences(f"The report has {counted(more, 'more model')}." * bool(more), self.standings_note)
