"""What a `select` study is likely to cost, before any label."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from tiebreak.claims.select.claim import SelectClaim
from tiebreak.forecasts.gap import GapPlan, range_fields
from tiebreak.forecasts.plan import plan_fields, rough_percent
from tiebreak.forecasts.race import Race
from tiebreak.labels import Name
from tiebreak.phrases import counted, percent, quoted
from tiebreak.study.settings import Settings

_SPREAD = {"least": 0, "median": 0.5, "most": 1}


@dataclass(frozen=True, kw_only=True)
class SelectPlan(GapPlan):
    models: tuple[Name, ...]
    central: Name
    """The model that agrees most with the others. It need not be the best."""
    pair_disagreement: dict[str, float] | None
    """The least, median and most that two distinct models differ by."""
    guess: bool
    """Whether a guess was given. The forecasts leave it out."""
    clear_lead: float
    small_lead: float
    """The best model's lead over the next in a forecast's `low` and `typical`. In `high` there is none."""
    outputs: int | None
    """With grades, the distinct outputs, each of which can take one. Side by side, their ordered pairs."""

    def lines(self) -> Iterator[str]:
        row, label = self.nouns
        if self.pair_disagreement is None:
            yield f"No two models differ on the {counted(self.rows, row)}."
            return
        yield from self._runs() if self.on_demand else self._disagreement(self.pair_disagreement)
        cases = {
            "clear winner": f"the best model is {_points(self.clear_lead)} ahead of the next",
            "small lead": f"it is {_points(self.small_lead)} ahead",
            "close race": "the best two are level",
        }
        yield from self.forecast_lines(cases, in_errors=True)
        if self.on_demand:
            yield "This is for grades that are all the worst or the best. Middling ones take fewer."
        if self.guess:
            yield f"The forecast does not count the {label}s that your guess may save."

    def _runs(self) -> Iterator[str]:
        models, items = counted(len(self.models), "model"), counted(self.rows, "item")
        yield f"Running {models} on all {items} would take {self.outputs:,} runs, each with its grade."

    def _disagreement(self, of_pairs: dict[str, float]) -> Iterator[str]:
        row, label = self.nouns
        everything = (
            "Comparing every pair both ways round" if self.side_by_side else "Grading every distinct output"
        )
        distinct = f" ({self.candidates:,} distinct)" if len(self.models) > self.candidates else ""
        yield (
            f"The {len(self.models):,} models{distinct} disagree on {'' if self.exact else 'about '}"
            f"{round(self.disagreement * self.rows):,} of {self.rows:,} {row}s "
            f"({rough_percent(self.disagreement)}). Only those {row}s can need a {label}."
            + (f" {everything} would take {self.outputs:,}." if self.outputs else "")
        )
        if self.candidates > 2:
            least, median, most = map(rough_percent, of_pairs.values())
            yield (
                f"Two models differ on {least} to {most} of the {row}s, typically {median}. "
                f"The one that agrees most with the others is {quoted(self.central)}."
            )


def _points(lead: float) -> str:
    number = percent(lead).removesuffix("%")
    return f"{number} point{'s' * (number != '1')}"


def plan(claim: SelectClaim, settings: Settings) -> SelectPlan:
    scale, race = claim.scale, Race(claim, settings.delta)
    pairs = race.sizes[np.triu_indices(len(race.models), 1)]
    spread = {name: float(np.quantile(pairs, at)) for name, at in _SPREAD.items()} if len(pairs) else None
    return SelectPlan(
        **plan_fields(settings, scale.item_count),
        **range_fields(claim, settings.target, race.profiles(), race.costs),
        rows_examined=len(race.items),
        exact=race.exact,
        candidates=len(race.models),
        disagreement=race.disagreement,
        models=tuple(scale.models),
        central=scale.models[race.models[0]],
        pair_disagreement=spread,
        clear_lead=race.clear_lead,
        small_lead=race.small_lead,
        guess="guess" in claim.data,
        outputs=claim.rows if scale.graded else None,
    )
