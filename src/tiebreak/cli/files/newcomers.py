"""`tiebreak continue STUDY --add FILE`: the newcomers' files, read in the light of the study."""

from collections.abc import Mapping, Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from tiebreak.api.study import Study
from tiebreak.claims.select.adding import places_of, refuse_other_items
from tiebreak.claims.select.claim import SelectClaim
from tiebreak.cli.files.answers_file import AnswersFile
from tiebreak.cli.files.classes import ClassFile, NumberFile
from tiebreak.cli.files.grades import GradeFile
from tiebreak.cli.files.options import AnswerOptions
from tiebreak.cli.options import JobOptions
from tiebreak.cli.output import note, working
from tiebreak.data.files.reading import read_table
from tiebreak.data.files.table import Table
from tiebreak.data.logs import read_log
from tiebreak.errors import TiebreakError
from tiebreak.inputs.item_columns import is_question
from tiebreak.labels import Classes
from tiebreak.phrases import counted, listed, percent, quoted
from tiebreak.scales.predictions import class_codes
from tiebreak.study.loop import claim_of
from tiebreak.study.units import Units


class _ForAStudy(JobOptions):
    @property
    def study_path(self) -> None:
        return None


class _Newcomers(AnswersFile):
    """`places` says where each of the study's items is in the table."""

    def __init__(self, claim: SelectClaim, options: JobOptions, answers: AnswerOptions, models: Any) -> None:
        self._job, self._items_before = claim, Units(claim.data, claim.scale.answers.shape[1])
        self._shown = claim.data["shown"] if "shown" in claim.data else pa.table({})
        super().__init__(options, answers, models, least=1)
        if claim.population and (log := next((log for log in self._logs if log.runs > 1), None)):
            raise TiebreakError(f"{log.path} repeats its questions, which population scope does not allow.")
        self.places = self._matched()
        named = {name: found for name in self._shown.column_names if (found := self.table.find(name))}
        named = {name: name for name in self.free if is_question(name) and name not in named.values()} | named
        own = {name: self.column(found) for name, found in named.items()}
        refuse_other_items(own, claim, str(self.table.path))

    def _is_long(self, table: Table) -> bool:
        is_wide = "output" in self._job.scale.models or (self.named and all(map(table.find, self.named)))
        return super()._is_long(table) or (table.find("output") is not None and not is_wide)

    def _wide_models(self) -> Mapping[str, Any]:
        for name in filter(None, map(self.table.find, self._shown.column_names)):
            self._roles.setdefault(name, "a column that labellers see")
        return super()._wide_models()  # type: ignore[safe-super]

    def _matched(self) -> Any:
        items, path = self._items_before, self.table.path
        if self.id is not None:
            self.table.check_ids(self.id)
            places = places_of(self.table.ids(self.id), items, str(path))
            if extra := self.table.rows - items.count:
                self.notes.append(f"Left out {counted(extra, 'id')} of {path} that the study does not have.")
            return places
        if "ids" in self._job.data:
            raise TiebreakError(f"The study's rows have ids. Name their column in {path} with --id.")
        if self.table.rows != items.count:
            raise TiebreakError(
                f"{path} has {counted(self.table.rows, 'row')}, and the study {items.count:,}. With no ids, "
                "rows go by position: give one for each, in the same order."
            )
        return np.arange(items.count)

    def column(self, name: str) -> pa.ChunkedArray:
        return self.table[name].take(self.places)

    def is_no_model(self, name: str) -> bool:
        return False


class _NewClasses(_Newcomers, ClassFile):
    def is_no_model(self, name: str) -> bool:
        """The study's guess and its known labels look just like predictions."""
        if self.pivot or self.named:
            return False
        data = self._job.data
        codes = class_codes({name: self.column(name)}, Classes(self.classes or ()))[0][0]
        is_guess = "guess" in data and np.array_equal(codes, data["guess"])
        rows = np.flatnonzero(codes >= 0)
        is_known = np.array_equal(rows, data["known_rows"]) and (codes[rows] == data["known_codes"]).all()
        return bool(is_guess or is_known)


class _NewGrades(_Newcomers, GradeFile):
    pass


class _NewNumbers(_Newcomers, NumberFile):
    pass


def add_files(study: Study[Any], add: Sequence[Path], models: list[str] | None = None, **given: Any) -> None:
    """All the files are read before the study changes, and their models join in one step."""
    claim = claim_of(study)
    assert isinstance(claim, SelectClaim)
    old = list(map(str, claim.scale.models))
    if taken := [quoted(name) for name in models or () if name in old]:
        raise TiebreakError(f"The study already has {listed(taken)}. Give each newcomer a new name.")
    groups = _groups(add, given)
    sources = [_read(study, claim, files, models if len(groups) == 1 else None, given) for files in groups]
    found = _by_name(sources, old, models if len(groups) > 1 else None)
    answers = {name: source.data[name].take(source.places) for name, source in found.items()}
    guess = None
    if any("guess" in source.arguments for source in found.values()):
        blank = pa.nulls(claim.scale.answers.shape[1])
        guess = {
            name: source.arguments["guess"][name].take(source.places) if source.guess else blank
            for name, source in found.items()
        }
    with working("Adding the models"), sources[0].noting_warnings():
        study.add_models(answers, models=list(answers), guess=guess)

    kept = counted(len(study.labels), claim.units.words.label)
    delta = percent(study.result().delta)
    note(
        *dict.fromkeys(remark for source in sources for remark in source.notes),
        f"Added {listed([quoted(name) for name in found])} to {study.path}, which keeps its {kept}.",
        f"This starts a new claim, with a risk of {delta}. The risks of successive claims add up.",
    )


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
    kind: type[_Newcomers] = _NewNumbers if "loss" in claim.options else _NewClasses
    own = {name: given.get(name) for name in ("model_column", "output_column", "guess")}
    shared: dict[str, Any] = {field.name: given.get(field.name) for field in fields(JobOptions)}
    shared |= {"file": files[0], "more_files": tuple(files[1:]), "show": []}
    if "grades" not in claim.options:
        shared["classes"] = study.classes
    elif study.classes is None:
        kind, own["grade_range"] = _NewGrades, tuple(claim.options["grades"])
    else:
        kind, own["grades"], own["best"] = _NewGrades, study.classes, study.classes[-1]
    if kind is not _NewGrades or "guess" not in claim.data:
        if own["guess"]:
            raise TiebreakError("Only a study of grades that began with a guess takes --guess. Leave it out.")
        own["guess"] = ""  # nor a log's scores
    return kind(claim, _ForAStudy(**shared), AnswerOptions(**own), models)


def _by_name(sources: list[_Newcomers], old: list[str], wanted: list[str] | None) -> dict[str, _Newcomers]:
    """Each newcomer's file. The study's own models may come along, as in a table that has gained one."""
    found: dict[str, _Newcomers] = {}
    for source in sources:
        new = [name for name in source.data if name not in old and not source.is_no_model(name)]
        if passed := listed([quoted(name) for name in source.data if name in old]):
            text = f"The study already has {passed}. To add a changed model, give it a new name."
            if not new:
                raise TiebreakError(f"{source.table.path} has no new model. {text}")
            source.notes.append(text)
        for name in new:
            if found.setdefault(name, source) is not source and (wanted is None or name in wanted):
                raise TiebreakError(f"Two of the files have a model {quoted(name)}. Rename one.")
    if unknown := [name for name in wanted or () if name not in found]:
        names = listed([quoted(name) for name in found])
        raise TiebreakError(f"No file has a model {quoted(unknown[0])}. The new ones are {names}.")
    if not found:
        raise TiebreakError("Found no model to add. Name the newcomers with --models.")
    return {name: found[name] for name in wanted or found}
