"""`tiebreak continue STUDY --add FILE`: the newcomers' files, read in the light of the study."""

import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from tiebreak.api.study import Study
from tiebreak.claims.select.adding import places_of, refuse_other_items
from tiebreak.claims.select.claim import SelectClaim
from tiebreak.cli.files.models_file import Incumbents, ModelsFile
from tiebreak.cli.files.options import read_models, scale_arguments
from tiebreak.cli.options import JobOptions
from tiebreak.cli.output import note, working
from tiebreak.data.files.reading import read_table
from tiebreak.data.logs import read_log
from tiebreak.engines.opening import URL
from tiebreak.errors import TiebreakError, TiebreakWarning
from tiebreak.inputs.item_columns import is_question
from tiebreak.labels import Classes
from tiebreak.phrases import counted, listed, percent, quoted
from tiebreak.scales.predictions import class_codes
from tiebreak.scales.preferences import NO_MORE_MODELS
from tiebreak.study.loop import claim_of
from tiebreak.study.units import Units


class _Newcomers:
    """A file's models. `places` says where each of the study's items is in its table."""

    def __init__(self, claim: SelectClaim, options: JobOptions, **named: Any) -> None:
        shown = claim.data["shown"].column_names if "shown" in claim.data else []
        self._data = claim.data
        file = read_models(options, joins=Incumbents(claim.scale.models, shown), **named)
        assert isinstance(file, ModelsFile)
        self.file: ModelsFile = file
        self.places = self._matched(Units(claim.data, claim.scale.answers.shape[1]))
        texts = {name: found for name in shown if (found := file.table.find(name))}
        texts = {
            name: name for name in file.roles.free if is_question(name) and name not in texts.values()
        } | texts
        own = {name: file.table[found].take(self.places) for name, found in texts.items()}
        refuse_other_items(own, claim, str(file.table.path))

    def _matched(self, items: Units) -> Any:
        table, ids, path = self.file.table, self.file.id, self.file.table.path
        if ids is not None:
            table.check_ids(ids)
            places = places_of(table.ids(ids), items, str(path))
            if extra := table.rows - items.count:
                self.file.notes.append(
                    f"Left out {counted(extra, 'id')} of {path} that the study does not have."
                )
            return places
        if "ids" in self._data:
            raise TiebreakError(f"The study's rows have ids. Name their column in {path} with --id.")
        if table.rows != items.count:
            raise TiebreakError(
                f"{path} has {counted(table.rows, 'row')}, and the study {items.count:,}. With no ids, "
                "rows go by position: give one for each, in the same order."
            )
        return np.arange(items.count)

    def is_no_model(self, name: str) -> bool:
        """The study's guess and its known labels look just like predictions of classes."""
        file, data = self.file, self._data
        if file.long or file.wanted or file.named.graded or file.named.by_loss:
            return False
        codes = class_codes({name: file.table[name].take(self.places)}, Classes(file.classes or ()))[0][0]
        is_guess = "guess" in data and np.array_equal(codes, data["guess"])
        rows = np.flatnonzero(codes >= 0)
        is_known = np.array_equal(rows, data["known_rows"]) and (codes[rows] == data["known_codes"]).all()
        return bool(is_guess or is_known)


def add_models(
    study: Study[Any], add: Sequence[str], untuned: bool, models: list[str] | None = None, **given: Any
) -> None:
    claim = claim_of(study)
    assert isinstance(claim, SelectClaim)
    if claim.units.sides:
        raise TiebreakError(NO_MORE_MODELS)
    if claim.source.holds_all:
        if any(map(URL.match, add)):
            raise TiebreakError("This study holds all of its rows, so --add takes a file, and no address.")
        names, remarks = _add_files(study, claim, list(map(Path, add)), models, given, untuned)
    else:
        names, remarks = _add_in_engine(study, claim, add, models, given, untuned)
    kept = counted(len(study.labels), claim.units.words.label)
    delta = percent(study.result().delta)
    note(
        *dict.fromkeys(remarks),
        f"Added {listed([quoted(name) for name in names])} to {study.path}, which keeps its {kept}.",
        f"This starts a new claim, with a risk of {delta}. The risks of successive claims add up.",
    )


def _add_in_engine(
    study: Study[Any],
    claim: SelectClaim,
    add: Sequence[str],
    models: list[str] | None,
    given: dict[str, Any],
    untuned: bool,
) -> tuple[list[str], list[str]]:
    from tiebreak.engines.long import Pivoted, model_names

    if add[1:] or given:
        raise TiebreakError(
            "This study is of a folder or a database, and keeps its own columns. Give --add once, with the "
            "whole table, and beside it only --models."
        )
    if "table" not in (claim.options["source"]["address"] or {}) and Path(add[0]).is_file():
        raise TiebreakError(f"This study needs its whole table, as a folder, and {add[0]} is a file.")
    engine = claim.source.opened(add[0])
    if models is None and isinstance(engine, Pivoted):
        models = [name for name in model_names(engine.long, engine.layout) if name not in claim.scale.models]
    with (
        working("Adding the models"),
        warnings.catch_warnings(record=True, action="always", category=TiebreakWarning) as caught,
    ):
        study.add_models(engine, models=models, untuned=untuned)
    return models or [], [f"Warning: {each.message}" for each in caught or ()]


def _add_files(
    study: Study[Any],
    claim: SelectClaim,
    add: list[Path],
    models: list[str] | None,
    given: dict[str, Any],
    untuned: bool,
) -> tuple[list[str], list[str]]:
    """All the files are read before the study changes, and their models join in one step."""
    old = list(map(str, claim.scale.models))
    if taken := [quoted(name) for name in models or () if name in old]:
        raise TiebreakError(f"The study already has {listed(taken)}. Give each newcomer a new name.")
    groups = _groups(add, given)
    sources = [_read(study, claim, files, models if len(groups) == 1 else None, given) for files in groups]
    found = _by_name(sources, old, models if len(groups) > 1 else None)
    outputs = {name: source.file.data[name].take(source.places) for name, source in found.items()}
    guess = None
    if any("guess" in source.file.arguments for source in found.values()):
        blank = pa.nulls(claim.scale.answers.shape[1])
        guess = {
            name: source.file.arguments["guess"][name].take(source.places) if source.file.guess else blank
            for name, source in found.items()
        }
    with working("Adding the models"), sources[0].file.noting_warnings():
        study.add_models(outputs, models=list(outputs), guess=guess, untuned=untuned)
    return list(found), [remark for source in sources for remark in source.file.notes]


def _groups(files: Sequence[Path], given: Mapping[str, Any]) -> list[list[Path]]:
    """Each wide table is read alone. The others are read together, as one model may have several logs."""
    if len(files) == 1 or given.get("model_column") or given.get("output_column"):
        return [list(files)]
    encoding = given.get("encoding")
    long = [
        path
        for path in files
        if read_log(path, encoding, given.get("id")) or read_table(path, (), encoding=encoding).find("output")
    ]
    return [group for group in (long, *([path] for path in files if path not in long)) if group]


def _read(
    study: Study[Any], claim: SelectClaim, files: list[Path], models: Any, given: Mapping[str, Any]
) -> _Newcomers:
    named = {name: given.get(name) for name in ("model_column", "output_column", "guess")}
    named |= scale_arguments(study)
    graded = "grades" in claim.options
    if not (graded and "guess" in claim.data):
        if named["guess"]:
            raise TiebreakError("Only a study of grades that began with a guess takes --guess. Leave it out.")
        named["guess"] = ""  # nor a log's scores
    classes = None if graded else study.classes
    options = JobOptions.taken_from(dict(given), files, show=[], classes=classes, starts_study=False)
    return _Newcomers(claim, options, models=models, **named)


def _by_name(sources: list[_Newcomers], old: list[str], wanted: list[str] | None) -> dict[str, _Newcomers]:
    """Each newcomer's file. The study's own models may come along, as in a table that has gained one."""
    found: dict[str, _Newcomers] = {}
    for source in sources:
        new = [name for name in source.file.data if name not in old and not source.is_no_model(name)]
        if passed := listed([quoted(name) for name in source.file.data if name in old]):
            text = f"The study already has {passed}. To add a changed model, give it a new name."
            if not new:
                raise TiebreakError(f"{source.file.table.path} has no new model. {text}")
            source.file.notes.append(text)
        for name in new:
            if found.setdefault(name, source) is not source and (wanted is None or name in wanted):
                raise TiebreakError(f"Two of the files have a model {quoted(name)}. Rename one.")
    if unknown := [name for name in wanted or () if name not in found]:
        names = listed([quoted(name) for name in found])
        raise TiebreakError(f"No file has a model {quoted(unknown[0])}. The new ones are {names}.")
    if not found:
        raise TiebreakError("Found no model to add. Name the newcomers with --models.")
    return {name: found[name] for name in wanted or found}
