"""Starting a study from the arguments that every job takes, and opening a saved one."""

import dataclasses
import os
import secrets
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from tiebreak import columns
from tiebreak.errors import AnswerError, TiebreakError
from tiebreak.labels import Classes, Numbers
from tiebreak.limits import file_path, share, whole_number
from tiebreak.study.answers import as_answers, new_labels, positions
from tiebreak.study.assembly import claim_for, stored_claim
from tiebreak.study.cache import Cache
from tiebreak.study.calling import Caller
from tiebreak.study.claim import Claim
from tiebreak.study.ledger import Allowance, billed
from tiebreak.study.pipeline import judge_of
from tiebreak.study.programs import KNOWN, PROGRAMS, Inherited, note_programs
from tiebreak.study.settings import Draft, Settings
from tiebreak.study.state import State
from tiebreak.study.store import Store, already_exists
from tiebreak.study.units import Units

PathLike = str | os.PathLike[str]


class LateKnown(Inherited, ABC):
    """Known labels by position, and more that can be placed only once the study's units are known."""

    @abstractmethod
    def ids(self) -> list[str]:
        """Of the rows that `more` may label."""

    @abstractmethod
    def more(
        self, units: Units, space: Classes | Numbers, *, open_classes: bool, judge: Any
    ) -> dict[int, Any]:
        """`judge` is the new study's option of that name."""

    @abstractmethod
    def already_read(self, claim: Claim) -> tuple[dict[str, Any], dict[str, Any]]:
        """After `more`: the options and data that tell a new claim which rows a model may be tuned on."""


@dataclass(kw_only=True)
class Common:
    """The arguments that every job takes. What is cheap to check is checked at once."""

    delta: Any
    seed: int | None
    path: PathLike | None
    ids: Any
    known: Mapping[int, Any] | None
    shown: Any
    budget: int | None
    token_prices: Any = None
    max_calls: int | None = None
    max_cost: float | None = None
    double: Any = None
    may_resume: bool = False
    """Whether the caller looks at a study that is already at the path."""

    def __post_init__(self) -> None:
        self.delta = share("delta", self.delta)
        self.seed = None if self.seed is None else whole_number("seed", self.seed)
        self.budget = None if self.budget is None else whole_number("budget", self.budget)
        if self.double is not None:
            self.double = 1.0 if self.double in (1, "100%") else share("double", self.double)
        self.allowance = Allowance().changed(self.token_prices, self.max_calls, self.max_cost)
        if self.path is not None and file_path("path", self.path).exists() and not self.may_resume:
            raise already_exists(Path(self.path))


def create(draft: Draft, common: Common, estimator: Any = None) -> State:
    data = dict(draft.data)
    if common.double is not None:
        draft = dataclasses.replace(draft, options=draft.options | {"double": common.double})
    items = draft.rows if draft.items is None else draft.items
    if common.ids is not None:
        data["ids"] = pa.table({"id": columns.id_column(common.ids, items)})
    if common.shown is not None and getattr(common.shown, "num_columns", None) != 0:
        data["shown"] = columns.table(common.shown, "shown")
        if len(data["shown"]) != items:
            raise TiebreakError(f"shown has {len(data['shown']):,} rows, and the pool has {items:,}.")

    settings = Settings(
        job=draft.job,
        rows=draft.rows,
        target=draft.target,
        delta=common.delta,
        seed=secrets.randbits(48) if common.seed is None else common.seed,
        budget=common.budget,
        classes=draft.classes,
        open_classes=draft.open_classes,
        options=draft.options,
    )
    given = common.known or {}
    blank = claim_for(settings, data)
    space = blank.label_space(settings)
    if isinstance(common.known, LateKnown):
        given = {
            **given,
            **common.known.more(
                blank.units, space, open_classes=draft.open_classes, judge=draft.options.get("judge")
            ),
        }
        if "scope" in draft.options:
            options, seen = common.known.already_read(blank)
            settings, data = dataclasses.replace(settings, options=draft.options | options), data | seen
    if isinstance(space, Classes) and draft.open_classes:
        space = space.extended(given.values())
        settings = dataclasses.replace(settings, classes=space.names)
    ids = blank.units.ids
    try:
        rows = positions(list(given), draft.rows)
        known = new_labels(rows, list(given.values()), space, current={}, replace=False, ids=lambda: ids)
    except AnswerError as error:
        place = "Known labels" + ("" if error.row_id is None else f": {ids.describe(rows[error.index])}")
        advice = "Correct it, or list every class in classes." if error.row_id is not None else ""
        raise AnswerError(error.fault, error.index, advice=advice, row_name=place) from None
    known = dict(sorted(known.items()))
    data["known_rows"] = np.array(list(known), dtype=np.int64)
    data["known_codes"] = space.codes(list(known.values()))

    if draft.first_rows is not None:
        counted = claim_for(settings, data)
        counted.checked_target(counted.target_field, settings.target)
        data |= draft.first_rows(counted)
    claim = _supplied(claim_for(settings, data), estimator)
    claim.check_start()
    common.allowance.check(billed(settings.options))
    if common.path is not None and "model" in settings.options.get("judge", ()):
        judge_of(claim, settings).check()
    if common.path is not None and isinstance(draft.source, Caller):
        draft.source.check()
    path = None if common.path is None else Path(common.path)
    state = _working(Store.create(path, settings, data, as_answers(known, KNOWN)), claim)
    state.source = draft.source
    try:
        if isinstance(common.known, Inherited) and common.known.programs:
            with state.changing():
                note_programs(state.store, KNOWN, common.known.programs)
        if common.allowance != Allowance():
            with state.changing():
                state.allow(common.allowance)
        state.save()
    except BaseException:
        if path is not None:
            path.unlink()
        if claim.cache is not None:
            claim.cache.remove()
        raise
    return state


def copied(state: State, path: PathLike | None) -> State:
    """For a study in today's format whose learner keeps no evidence in its notes."""
    with state.store.transaction():
        data, opinions, programs = dict(state.store.data), state.store.opinions(), state.store.fact(PROGRAMS)
        remarks = state.store.remarks()
    store = Store.create(None if path is None else Path(path), state.settings, data, state.history)
    with store.transaction(write=True):
        store.add_opinions(opinions)
        store.add_remarks(remarks)
        store.set_fact(PROGRAMS, programs)
        for line in state.ledger.lines:
            store.add_call(*line)
    copy = _working(store, claim_for(state.settings, data))
    copy.save()
    return copy


def reopen(path: PathLike, estimator: Any = None) -> State:
    store = Store.open(Path(path))
    return _working(store, _supplied(stored_claim(store), estimator))


def _working(store: Store, claim: Claim) -> State:
    """Only a study that is worked on gets a cache, so `verify` neither reads nor writes one."""
    if store.path is not None:
        claim.cache = Cache(store.path, store.digest())
    return State(store, claim)


def _supplied(claim: Claim, estimator: Any) -> Claim:
    if estimator is not None:
        claim.supply(estimator)
    return claim
