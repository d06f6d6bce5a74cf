"""A `select` study as it stood at its start, and after each addition of models."""

from dataclasses import dataclass, field

from tiebreak.arrays import Rows
from tiebreak.scales.base import Scale
from tiebreak.stats.fingerprints import fingerprint
from tiebreak.study.sample import NO_ROWS, first_scope


@dataclass(frozen=True)
class Stage:
    scale: Scale
    """With the models that there were then."""
    facts: Rows
    """The known labels or, after an addition, all that was labelled before. Newcomers may be fitted to it."""
    number: int = 0
    earlier: int = 0
    """How many of the models were there before."""
    incumbent: int = 0
    reached: Rows = field(default_factory=lambda: NO_ROWS)
    """The items that the study had read, which are no evidence about the newcomers for new rows."""
    spent: bool = False
    """Whether that was all of them."""
    for_new_rows: bool = False
    """Whether the study was then about new rows."""
    follows: "Stage | None" = None
    """If the newcomers are declared untuned, the stage whose order and facts they share."""

    @property
    def origin(self) -> "Stage":
        return self if self.follows is None else self.follows.origin

    def key(self, first: str, *, fresh: bool) -> str:
        """A claim on these rows needs a `fresh` order, to which the newcomers cannot have been fitted."""
        if self.follows is not None:
            return self.follows.key(first, fresh=fresh)
        if not self.earlier or (self.for_new_rows and not fresh):
            return first
        steering = (
            self.scale.source.fingerprint(self.number, self.scale.fingerprint),
            self.scale.counts.differing,
            self.facts,
            self.earlier,
            self.incumbent,
        )
        return f"{first}/added/{fingerprint(*steering)}"


def stages(now: Scale, facts: Rows) -> list[Stage]:
    """`options["additions"]` has the options and the number of units before each, and who was reported."""
    additions = now.options.get("additions", [])
    # Those count a whole table, of which only some rows may be at hand.
    scales = [*(now.earlier(each["options"], min(each["units"], now.units.count)) for each in additions), now]
    found = [Stage(scales[0], facts)]
    for number, each in enumerate(additions, 1):
        for_new_rows = each.get("scope", first_scope(now.options)) == "population"
        stage = Stage(
            scales[number],
            found[-1].facts if each.get("untuned") else now.data[f"seen {number}"],
            number,
            len(scales[number - 1].models),
            each["incumbent"],
            now.data[f"reached {number}"],
            each.get("spent", not for_new_rows),
            for_new_rows,
            found[-1] if each.get("untuned") else None,
        )
        found.append(stage)
    return found
