"""Adding models to a `select` study."""

from collections import ChainMap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, cast

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from tiebreak import columns
from tiebreak.cell_types import is_text
from tiebreak.claims.gap import BETTING_METHODS
from tiebreak.claims.select.result import SelectResult
from tiebreak.data.files.pivot import first_clash, is_filled
from tiebreak.errors import TiebreakError, TiebreakWarning
from tiebreak.inputs.item_columns import first_unrelated, is_question
from tiebreak.inputs.roles import Roles
from tiebreak.labels import Label, plain
from tiebreak.limits import check_models
from tiebreak.phrases import counted, listed, quoted
from tiebreak.study.answers import as_list
from tiebreak.study.claim import Claim, Extension
from tiebreak.study.sample import NO_ROWS
from tiebreak.study.settings import Data, Settings
from tiebreak.study.units import Units

if TYPE_CHECKING:
    from tiebreak.claims.select.claim import SelectClaim


@dataclass
class Newcomers:
    """The `Addition` that `select` hands to its source. The fields are those of `Claim.extended`."""

    claim: "SelectClaim"
    settings: Settings
    labels: Mapping[int, Label]
    answered: Sequence[int]
    result: SelectResult
    given: Mapping[str, Any]
    warnings: list[TiebreakWarning] = field(default_factory=list)

    def added(self) -> Extension:
        claim = self.claim
        if claim.options["method"] not in BETTING_METHODS:
            raise TiebreakError(
                "Models can be added only with the method betting or random. Start a new study."
            )
        self._reached = claim.reached(self.answered)
        if self._reached is not None and len(self._reached) == claim.scale.item_count:
            self._reached = None
        if self._reached is None and claim.population and not self.given["untuned"]:
            raise TiebreakError(
                "For new rows, a newcomer can be judged only on rows that the study never reached, and there "
                "are none. Start a new study on fresh rows or, if it was made without a look at the labels, "
                "give --untuned (in Python, untuned=True)."
            )
        return claim.source.extended(self.given["predictions"], self.settings, self)

    def from_rows(self, table: Any) -> Extension:
        claim, scale, ids, guess = self.claim, self.claim.scale, self.given["ids"], self.given["guess"]
        items = Units(claim.data, scale.answers.shape[1])
        table = columns.named_columns(table, "predictions")
        roles = Roles(
            table, "predictions", ids="id" if ids is None and "id" in table else ids, shown=None, known=None
        )
        names, self.warnings = _newcomers(roles, self.given["models"], claim), roles.warnings
        places = None if roles.ids is None else places_of(roles.ids, items, "The new table")
        newcomers = {name: _in_order(table[name], name, places, items.count) for name in names}
        others = (name for name in table if isinstance(name, str) and name not in [*names, *scale.models])
        about = (name for name in others if name in _shown_names(claim) or is_question(name))
        refuse_other_items(
            {name: _in_order(table[name], name, places, items.count) for name in about},
            claim,
            "The new table",
        )
        if guess is not None:
            found = columns.named_columns(guess, "guess")
            guess = {name: _in_order(values, name, places, items.count) for name, values in found.items()}
        check_models(len(scale.models) + len(names), items.count)
        units, options, data = scale.joined(newcomers, self.settings, guess)
        return self.extension(units, options | {"models": [*scale.models, *map(plain, names)]}, data)

    def from_columns(self, names: Sequence[str]) -> list[str]:
        ids, given = self.claim.options["source"]["ids"], self.given
        other_ids = given["ids"] is not None and not (isinstance(given["ids"], str) and given["ids"] == ids)
        # Its other columns, such as the known labels, would otherwise be taken for models.
        if given["models"] is None or given["guess"] is not None or other_ids:
            raise TiebreakError(
                "For a table in a database, name the newcomers with --models (in Python, models=), and leave "
                "out ids and guess: the study keeps its own."
            )
        models = as_list(given["models"], "models")
        if unknown := [name for name in models if name not in names]:
            found = listed([quoted(name) for name in names], 30)
            raise TiebreakError(f"The table has no model {quoted(unknown[0])}. Choose from {found}.")
        roles = Roles(dict.fromkeys(names, ()), "the table")
        if ids in names:
            roles.assign(ids, "ids")
        return _newcomers(roles, models, self.claim)

    def extension(self, units: int, options: Mapping[str, Any], data: Data) -> Extension:
        old = self.claim.options
        addition = {
            "options": {name: old[name] for name in options if name in old},
            "units": self.settings.rows,
            "incumbent": self.claim.scale.models.index(self.result.best),
            "scope": old["scope"],
            "spent": self._reached is None,
            "untuned": bool(self.given["untuned"]),
        }
        additions = [*old.get("additions", []), addition]
        own = {
            f"seen {len(additions)}": np.array(sorted(self.labels), dtype=np.int64),
            f"reached {len(additions)}": NO_ROWS if self._reached is None else self._reached,
        }
        settings = replace(self.settings, rows=units, options={**old, **options, "additions": additions})
        return Extension(settings, {**data, **own}, self.warnings)

    def claim_after(self, extension: Extension) -> Claim:
        claim, settings = self.claim, extension.settings
        data = ChainMap(dict(extension.data), cast(Any, claim.data))
        return type(claim)(settings, data, type(claim.source)(settings, data, claim.strata))


def _newcomers(roles: Roles, models: Any, claim: "SelectClaim") -> list[Any]:
    """The study's own columns may come along, as in a table that has gained one."""
    old, shown = claim.scale.models, _shown_names(claim)
    names = list(roles.chosen(models, "models", but=[*old, *shown]))
    if models is None:
        names = [name for name in names if plain(name) not in old and name not in shown]
        if passed := [quoted(name) for name in roles.columns if plain(name) in old]:
            text = f"The study already has {listed(passed)}. To add a changed model, give it a new name."
            if not names:
                raise TiebreakError(text)
            roles.warnings.append(TiebreakWarning(text))
    if taken := [quoted(name) for name in names if plain(name) in old]:
        raise TiebreakError(f"The study already has {listed(taken)}. Give each newcomer a new name.")
    if not names:
        raise TiebreakError("There is no model to add. Give a column for each.")
    return names


def _shown_names(claim: "SelectClaim") -> list[str]:
    return claim.data["shown"].column_names if "shown" in claim.data else []


def refuse_other_items(about: Mapping[str, pa.ChunkedArray], claim: "SelectClaim", table: str) -> None:
    """Ids and positions match whatever the items are. `about` has the table's texts, in the study's order."""
    names = _shown_names(claim)
    pairs = [(name, name) for name in names if name in about]
    if not any(is_question(name) for name, _ in pairs):  # it may go by another name
        pairs += zip(filter(is_question, names), filter(is_question, about), strict=False)
    for name, own_name in pairs:
        old, new = claim.data["shown"][name], about[own_name]
        if not (is_text(old) and is_text(new)):
            continue
        rows = np.flatnonzero(is_filled(old) & is_filled(new))
        one, other = (each.take(rows).cast(pa.large_string()) for each in (old, new))
        if (clash := (first_clash if name == own_name else first_unrelated)(one, other)) is not None:
            row = int(rows[clash])
            raise TiebreakError(
                f"{table} has the {quoted(own_name)} {quoted(new[row].as_py())} for the id "
                f"{quoted(claim.units.item_ids[row])}, which is not the study's: {quoted(old[row].as_py())}. "
                "Give the same items or, if they are, a table of just the ids and the outputs."
            )


def places_of(ids: Any, items: Units, table: str) -> NDArray[Any]:
    """Where each of the study's rows is in the new table."""
    given = columns.column(ids, "ids")
    found = pc.index_in(
        items.ids.column(), columns.id_column(given, len(given)).cast(pa.large_string()).combine_chunks()
    )
    if len(missing := np.flatnonzero(found.is_null().to_numpy(zero_copy_only=False))):
        names = listed([quoted(name) for name in items.ids[missing[:5].tolist()]])
        raise TiebreakError(
            f"{table} lacks {counted(len(missing), 'row')} of the study, such as {names}. "
            "Give a row for each, with an empty cell where a model failed."
        )
    return found.to_numpy()


def _in_order(values: Any, name: Any, places: NDArray[Any] | None, items: int) -> pa.ChunkedArray:
    values = columns.column(values, f"Model {name!r}")
    if places is None and len(values) != items:
        raise TiebreakError(
            f"Model {name!r} has {len(values):,} rows, and the study {items:,}. Give one for each."
        )
    return values if places is None else values.take(places)
