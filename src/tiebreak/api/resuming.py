"""Going on with an earlier study of the very same question, so that running it again is no second chance."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tiebreak import columns
from tiebreak.api.study import Study, load
from tiebreak.arrays import Rows
from tiebreak.cell_types import is_text
from tiebreak.data.files.writing import cell_text
from tiebreak.errors import ChangedSourceError, StudyFileError, TiebreakError
from tiebreak.inputs.reuse import Earlier
from tiebreak.inputs.roles import Roles
from tiebreak.labels import key
from tiebreak.scales.outputs import Outputs
from tiebreak.scales.pairs import OutputPairs
from tiebreak.study.creation import Common, copied
from tiebreak.study.loop import Loop, claim_of, settings_of
from tiebreak.study.sample import NO_ROWS
from tiebreak.study.settings import Data, Draft
from tiebreak.study.store import already_exists
from tiebreak.study.units import Units

# A study can go on to another margin or scope. The others tell of its past, or depend on the order of rows.
_FREE_OPTIONS = {
    "scope",
    "first_scope",
    "design_margin",
    "order",
    "all_seen",
    "chosen_from",
    "refills",
    "guessed",
    "double",
    "texts",
    "rubric",
}


def resumed(draft: Draft, roles: Roles, common: Common, *, in_place: bool) -> Study[Any] | None:
    """The study at the path, or one whose labels were to be reused, if it asks what the draft does.

    The second is copied to the path, unless it is to go on `in_place`.
    """
    study = next(_same_studies(draft, roles, common, in_place=in_place), None)
    if study is not None:
        study.resumed, study._state.source = True, draft.source
        settings = settings_of(study)
        if (settings.target, settings.options["scope"]) != (draft.target, draft.options["scope"]):
            study.retarget(draft.target, scope=draft.options["scope"])
        if settings.budget != common.budget:
            study.retarget(budget=settings.rows if common.budget is None else common.budget)
        if (rubric := draft.options.get("rubric")) not in (None, settings.rubric):
            with study._current() as state, state.changing():
                state.update(replace(state.settings, options=state.settings.options | {"rubric": rubric}))
        if common.allowance != study._state.ledger.allowance:
            with study._current() as state, state.changing():
                state.allow(common.allowance)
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
        if not _is_in_order(_matched(study, draft, roles, common)):
            raise already_exists(path)
        yield study
    for earlier in roles.known.studies() if isinstance(roles.known, Earlier) else ():
        if (places := _matched(earlier, draft, roles, common)) is None:
            continue
        if not (_is_in_order(places) or roles.known.labelled_by_id):
            raise TiebreakError(
                f"{earlier.path or 'The earlier study'} asks the same of the same predictions, in another "
                "order of rows. Go on with that study, or give the rows in its order."
            )
        yield Study(earlier._state if in_place else copied(earlier._state, common.path))


def _is_in_order(places: Rows | None) -> bool:
    return places is not None and bool((np.diff(places) > 0).all())


def _matched(study: Loop[Any], draft: Draft, roles: Roles, common: Common) -> Rows | None:
    """Where each of the study's items is in the draft, or None if it asks something else."""
    settings, claim = settings_of(study), claim_of(study)
    classes = settings.classes and settings.classes[: len(draft.classes or ())]
    own = settings.job, settings.delta, settings.rows, classes, _fixed(settings.options)
    if own != (draft.job, common.delta, draft.rows, draft.classes, _fixed(draft.options)):
        return None
    if "runs" in draft.options:  # code may have changed under its name
        return NO_ROWS if draft.options["runs"]["kind"] == "chat" else None
    if draft.source is not None:
        places, data = NO_ROWS, draft.data
        try:
            claim.source.check_against(claim.keys, draft.source)
        except ChangedSourceError:
            return None
    else:
        items = draft.data["predictions"].shape[1]
        data = dict(draft.data) | (
            {} if roles.ids is None else {"ids": pa.table({"id": columns.id_column(roles.ids, items)})}
        )
        found = pc.index_in(claim.units.item_ids.column(), Units(data, items).ids.column().combine_chunks())
        if found.null_count or len(found) != items:
            return None
        places = found.to_numpy().astype(np.int64)
    if not (draft.source is not None or _has_same_rows(claim, data, roles.shown, places)):
        return None
    units = Outputs(data, _units(data), []) if "grades" in draft.options else Units(data, _units(data))
    ids = (OutputPairs(data, []) if "side_by_side" in draft.options else units).ids
    labels = dict(zip(study.ids[list(study.labels)], study.labels.values(), strict=True))
    return (
        places
        if all(key(labels.get(ids[row])) == key(label) for row, label in (roles.known or {}).items())
        else None
    )


def _has_same_rows(claim: Any, data: Data, shown: Any, places: Rows) -> bool:
    """The same outputs, segments and shown cells. A changed cell may change a label."""
    if claim.scale.graded:
        outputs = Outputs(data, _units(data), claim.scale.models).texts()
        same = all(
            old.equals(new.take(places)) for old, new in zip(claim.units.texts(), outputs, strict=True)
        )
    else:
        same = np.array_equal(claim.scale.answers, data["predictions"][:, places])
    then, now = claim.data.get("shown", pa.table({})), columns.table({} if shown is None else shown, "shown")
    shared = set(then.column_names).intersection(now.column_names)
    return (
        same
        and ("segments" not in data or np.array_equal(claim.data["segments"], data["segments"][places]))
        and all(_as_text(then[name]).equals(_as_text(now[name].take(places))) for name in shared)
    )


def _as_text(values: pa.ChunkedArray) -> pa.ChunkedArray:
    """Stored text may have another Arrow type."""
    if is_text(values):
        return values.cast(pa.large_string())
    return pa.chunked_array([list(map(cell_text, values.to_pylist()))], pa.large_string())


def _units(data: Data) -> int:
    predictions = data["predictions"]
    return int(predictions.max(initial=-1)) + 1 if "outputs 0" in data else predictions.shape[1]


def _fixed(options: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in options.items() if name not in _FREE_OPTIONS}
