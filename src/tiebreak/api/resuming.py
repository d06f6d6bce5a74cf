"""Going on with an earlier study of the very same question, so that running it again is no second chance."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from tiebreak import columns
from tiebreak.api.study import Study, load
from tiebreak.columns import Ids
from tiebreak.errors import StudyFileError, TiebreakError
from tiebreak.inputs.reuse import Earlier
from tiebreak.inputs.roles import Roles
from tiebreak.labels import key
from tiebreak.study.creation import Common, copied
from tiebreak.study.loop import Loop, claim_of, settings_of
from tiebreak.study.seen import telling_column
from tiebreak.study.settings import Draft
from tiebreak.study.store import already_exists

# A study can go on to another margin or scope, and a guess only saves labels.
_FREE_OPTIONS = {"scope", "first_scope", "design_margin", "order", "all_seen", "refills"}


def resumed(draft: Draft, roles: Roles, common: Common, *, in_place: bool) -> Study[Any] | None:
    """The study at the path, or one whose labels were to be reused, if it asks what the draft does.

    The second is copied to the path, unless it is to go on `in_place`.
    """
    study = next(_same_studies(draft, roles, common, in_place=in_place), None)
    if study is not None:
        study._state.source = draft.source
        settings = settings_of(study)
        if (settings.target, settings.options["scope"]) != (draft.target, draft.options["scope"]):
            study.retarget(draft.target, scope=draft.options["scope"])
        if settings.budget != common.budget:
            study.retarget(budget=settings.rows if common.budget is None else common.budget)
    return study


def next_file(folder: Path, job: str) -> Path:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise TiebreakError(f"Cannot keep studies in the folder {folder}: {error.strerror}.") from None
    numbers = [
        int(own) for file in folder.glob("*.tiebreak") if (own := file.stem.rpartition("-")[2]).isdecimal()
    ]
    return folder / f"{job}-{max(numbers, default=0) + 1:04}.tiebreak"


def _same_studies(draft: Draft, roles: Roles, common: Common, *, in_place: bool) -> Iterator[Study[Any]]:
    if common.path is not None and (path := Path(common.path)).exists():
        try:
            study = load(path)
        except StudyFileError:
            raise already_exists(path) from None
        if not _is_same(study, draft, roles, common):
            raise already_exists(path)
        yield study
    for earlier in roles.known.studies() if isinstance(roles.known, Earlier) else ():
        if _is_same(earlier, draft, roles, common):
            yield Study(earlier._state if in_place else copied(earlier._state, common.path))


def _is_same(study: Loop[Any], draft: Draft, roles: Roles, common: Common) -> bool:
    settings, claim = settings_of(study), claim_of(study)
    classes = settings.classes and settings.classes[: len(draft.classes or ())]
    if (settings.job, settings.delta, settings.rows, classes) != (
        draft.job,
        common.delta,
        draft.rows,
        draft.classes,
    ):
        return False
    if _fixed(settings.options) != _fixed(draft.options):
        return False
    if draft.source is not None:
        return all(
            _equal(claim.data.get(name), own)
            for name, own in draft.data.items()
            if name.startswith("count of")
        )
    items = len(claim.units.item_ids)
    ids = Ids(items, None if roles.ids is None else columns.id_column(roles.ids, items))
    texts = (
        _texts(None if roles.shown is None else columns.table(roles.shown, "shown")),
        _texts(claim.data.get("shown")),
    )
    labels = study.labels
    return (
        all(_equal(claim.data.get(name), own) for name, own in draft.data.items() if name != "guess")
        and ids.column().equals(claim.units.item_ids.column())
        and (any(each is None for each in texts) or _equal(*texts))
        and all(key(labels.get(row)) == key(label) for row, label in (roles.known or {}).items())
    )


def _fixed(options: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in options.items() if name not in _FREE_OPTIONS}


def _texts(shown: pa.Table | None) -> pa.ChunkedArray | None:
    return (
        shown[name].cast(pa.large_string()) if shown is not None and (name := telling_column(shown)) else None
    )


def _equal(one: Any, other: Any) -> bool:
    return one.equals(other) if isinstance(one, pa.Table | pa.ChunkedArray) else np.array_equal(one, other)
