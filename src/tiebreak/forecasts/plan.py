"""What every plan has. A job's file in this folder makes one, with `plan(claim, settings)`."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from tiebreak.claims.scopes import lesser_claims
from tiebreak.phrases import aligned, counted, percent
from tiebreak.study.settings import Settings

_HEURISTIC = "This is a heuristic forecast, made without labels. Nothing here is certified."


@dataclass(frozen=True, kw_only=True)
class Plan(ABC):
    job: str
    heuristic: bool = True
    rows: int
    """With grades, the items."""
    delta: float
    scope: str
    graded: bool = False
    side_by_side: bool = False
    calls_per_label: int = 0
    calls_at_first: int = 0
    """To models and to a judge: for each label that is forecast, and at most before the first."""
    on_demand: bool = False

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    def __str__(self) -> str:
        return "\n".join([*self.lines(), *self._calls()]).rstrip() + f"\n\n{_HEURISTIC}"

    def _calls(self) -> Iterator[str]:
        label = self.nouns[1]
        if self.calls_per_label:
            yield f"Each {label} takes {counted(self.calls_per_label, 'call')}. --max-calls caps them."
        if self.calls_at_first:
            yield (
                f"The judge's guess takes up to {counted(self.calls_at_first, 'call')} before the first "
                f"{label}. With --trust-judge it is asked only where needed."
            )

    @abstractmethod
    def lines(self) -> Iterator[str]: ...

    @property
    def nouns(self) -> tuple[str, str]:
        if self.side_by_side:
            return "item", "comparison"
        return ("item", "grade") if self.graded else ("row", "label")

    def table(self, title: str, headings: Sequence[str], rows: Sequence[Sequence[str]]) -> Iterator[str]:
        """Each row has a cell under each heading, and then a remark."""
        yield f"{title}, at {percent(1 - self.delta)} confidence:\n"
        header, *lines = aligned([headings, *(row[:-1] for row in rows)])
        yield header
        yield from (f"{line}  {row[-1]}".rstrip() for line, row in zip(lines, rows, strict=True))
        yield ""

    def too_small(self, aim: str, rows: int | None, option: str) -> Iterator[str]:
        """Nothing unless it takes this many `rows` for new ones. `option` would do with those there are."""
        if rows is not None:
            noun = f"{self.nouns[0]}s"
            yield (
                f"For new {noun}, this table is too small {aim}. About {rows:,} {noun} would do. "
                f"{lesser_claims(noun, option)}"
            )

    def remark(self, may_run_out: bool, *, yours: bool = False) -> str:
        return " ".join(["<- yours"] * yours + [f"(the {self.nouns[0]}s may run out)"] * may_run_out)


def plan_fields(settings: Settings, rows: int) -> dict[str, Any]:
    options = settings.options
    judge, on_demand = options.get("judge", {}), "runs" in options
    calls, is_guess = on_demand + ("model" in judge), not judge.get("trusted", True)
    return {
        "job": settings.job,
        "rows": rows,
        "delta": settings.delta,
        "scope": options["scope"],
        "graded": "grades" in options,
        "side_by_side": "side_by_side" in options,
        "on_demand": on_demand,
        "calls_per_label": 0 if is_guess else calls * (1 + ("side_by_side" in options)),
        "calls_at_first": calls * settings.rows * is_guess,
    }


def targets_near(target: float, multiples: Sequence[float]) -> list[float]:
    return [target if times == 1 else float(f"{times * target:.12g}") for times in multiples]


def rough_count(labels: float, most: int) -> int:
    return min(round(float(f"{labels:.2g}")), most)


def rough_gap(gap: float) -> str:
    return f"{rough_percent(abs(gap))} {'behind' if gap > 0 else 'ahead'}" if gap else "none"


def rough_percent(value: float) -> str:
    return percent(float(f"{value:.3g}"))
