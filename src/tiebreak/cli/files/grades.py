"""A file of free-text outputs, whose grades belong to the outputs."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache, cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from tiebreak.api.study import Study
from tiebreak.arrays import Floats
from tiebreak.cli.files.models_file import ModelsFile
from tiebreak.cli.files.truth import Oracle, looked_up
from tiebreak.data.files.table import Table
from tiebreak.errors import AnswerError, TiebreakError
from tiebreak.inputs import output_columns
from tiebreak.inputs.known import Factors
from tiebreak.labels import SKIP, Classes, Label, Numbers, key
from tiebreak.phrases import counted, listed, quoted
from tiebreak.scales import outputs
from tiebreak.scales.ends import grade_scale
from tiebreak.scales.grades import is_stray
from tiebreak.study.loop import claim_of

if TYPE_CHECKING:
    from tiebreak.engines.engine import Engine

Cells = dict[str, tuple[Table, str]]
"""For each model, a table with a row for each item, and one of its columns."""


class GradeFile(ModelsFile):
    labels_are, alone = "grades", "each output alone"

    @cached_property
    def scale(self) -> Classes | Numbers:
        return grade_scale(self.named.grades, self.named.grade_range, self.named.best)

    @cached_property
    def classes(self) -> list[Any] | None:
        return self.options.classes

    @property
    def label_names(self) -> Sequence[Any]:
        return self.named.grades or ()

    @cached_property
    def _families(self) -> dict[str, dict[output_columns.Words, str]]:
        """In a wide table, the columns that each of --truth, --known and --guess stands for."""
        return {}

    def _labels_column(self, name: str | None, option: str) -> str | None:
        if name is None:
            return None
        if self.long:
            found = self.long.table.require(name, option)
            return self.take(found, option) if found in self.table else found
        self._families[name] = output_columns.family(self.table, name)
        for column in self._families[name].values():
            self.take(column, option)
        if not self._families[name]:
            found = self.table.require(name, f"{option}, nor any such as {name}_MODEL")
            self._families[name] = {(): self.take(found, option)}
        return name

    def _wide_models(self) -> Mapping[str, Any]:
        table = replace(self.table, fetch=cache(self.table.fetch))  # finding the models reads them
        names = [self.take(name, self.named_by) for name in self.wanted or self._found_models(table)]
        return {name: table[name] for name in names}

    def _found_models(self, table: Table) -> list[str]:
        free = self.candidates()
        judged = {part for family in self._families.values() for part in family}
        models = [name for name in free if output_columns.words(name) in judged]
        if len(models) == len(judged) >= self.least:
            return models
        return output_columns.find_outputs(
            table.only(free),
            self.named.grades or (),
            item_is_shown=self.options.show is not None,
            least=self.least,
        )

    def _cells(self, name: str) -> Cells:
        """Where each model's part of --truth, --known or --guess is."""
        if self.long:
            return {model: (self.long.of_model(model), name) for model in self.data}
        return {model: (self.table, column) for model, column in self._columns(name).items()}

    def _columns(self, name: str) -> dict[str, str]:
        return output_columns.of_each_model(
            self._families[name], name, list(self.data), table=self.table.path, named_by=self.named_by
        )

    def argument(self, name: str) -> Any:
        if self.options.engine is not None:
            return name if self.long else self._columns(name)
        if name == self.guess and not self.named.trust_judge:
            self._check_guesses(self._cells(name))
        return {model: table[column] for model, (table, column) in self._cells(name).items()}

    def _check_guesses(self, cells: Cells) -> None:
        """Name the first that cannot be read. A few are only a warning, as a judge fails now and then."""
        first, strays, filled = None, 0, 0
        allowed = "a number" if isinstance(self.scale, Numbers) else f"a number or {self._allowed()}"
        for table, column in cells.values():
            guesses = Factors(table[column], column)
            rows = np.flatnonzero(
                np.array([is_stray(each, self.scale) for each in guesses.values])[guesses.places]
            )
            strays, filled = strays + len(rows), filled + int(guesses.where(bool).sum())
            if first is None and len(rows):
                guess = f"{quoted(guesses.values[guesses.places[rows[0]]])} in {quoted(column)}"
                first = table.error(int(rows[0]), f"the guess {guess} is not {allowed}.")
        if first is not None and strays == filled:
            raise TiebreakError(f"{first} Nor is any other. Change the column, or leave out --guess.")
        if first is not None:
            self.notes.append(f"Warning: {first} Took {counted(strays, 'such cell')} for no guess.")

    def blind(self, names: Sequence[str], more_sources: Sequence[str] = ()) -> list[str]:
        """A grader needs the right answer, whatever it looks like."""
        doubtful = [name for name in names if not output_columns.describes_item(name)]
        hidden = set(doubtful).difference(super().blind(doubtful, more_sources))
        return [name for name in names if name not in hidden]

    def showable(self) -> list[str]:
        names = super().showable()
        if taken := [name for name in names if self.roles.taken.get(name, "--id") != "--id"]:
            raise TiebreakError(
                f"Grading is blind, so nobody may see the column {quoted(taken[0])}. Take it off --show."
            )
        return names

    def own_columns(self) -> list[str]:
        names = [name for name in self.roles.free if not output_columns.is_verdict(name)]
        if self.long:
            return self.blind(names)
        # In a wide table, any other column may hold the outputs of a model that was left out.
        about_models = output_columns.about_models(names, list(self.data))
        others = self.blind([name for name in names if name not in about_models])
        shown = list(filter(output_columns.describes_item, others)) or (others if len(others) == 1 else [])
        if unsure := listed([quoted(name) for name in others if name not in shown]):
            if not shown and self.options.study_path is not None:
                raise TiebreakError(
                    f"Cannot tell which of {unsure} a grader should see. Name those with --show, "
                    "and leave out any model's outputs."
                )
            self.notes.append(f"Not shown, as they may be a model's outputs: {unsure}. See --show.")
        return shown

    @property
    def unused(self) -> list[str]:
        taken = {column for family in self._families.values() for column in family.values()}
        return [name for name in self.table if name not in taken]

    @cached_property
    def _numbers(self) -> NDArray[Any]:
        texts = outputs.output_texts(self.data)
        return outputs.numbered(texts, outputs.texts_fingerprint(texts))

    def _grades(self, cells: Cells, role: str, numbers: NDArray[Any]) -> Floats:
        """Models by items: each grade's place or number. NaN where there is none, or no output to grade."""
        found = np.full(numbers.shape, np.nan)
        for model, (table, column) in enumerate(cells.values()):
            factors = Factors(self.label_cells(table, column, self.named.grades), column)
            graded, meanings = numbers[model] >= 0, np.full(len(factors.values), np.nan)
            for place in np.unique(factors.places[graded]).tolist():
                try:
                    meanings[place] = self._meaning(factors.values[place])
                except AnswerError:
                    row, value = int((graded & (factors.places == place)).argmax()), factors.values[place]
                    fault = f"the {role} {quoted(value)} is not {self._allowed()}. Correct it, or the scale."
                    raise table.error(row, fault) from None
            found[model, graded] = meanings[factors.places[graded]]
        return found

    def _meaning(self, value: Any) -> float:
        if not key(value) or (label := self.scale.match(value)) is SKIP:
            return np.nan
        return float(self.scale.codes([label])[0])

    def _allowed(self) -> str:
        if isinstance(self.scale, Numbers):
            return f"a number from {self.scale.low:g} to {self.scale.high:g}"
        return f"one of {listed([quoted(name) for name in self.scale.names])}"

    def _label(self, grade: float) -> Label:
        if np.isnan(grade):
            return SKIP
        return self.scale.names[int(grade)] if isinstance(self.scale, Classes) else float(grade)

    def known_labels(self) -> dict[int, Any] | None:
        if self.known is None:
            return None
        grades, clashes = _by_output(
            self._grades(self._cells(self.known), "known grade", self._numbers), self._numbers
        )
        if clashes.any():
            model, item = np.argwhere(clashes)[0].tolist()
            table, column = list(self._cells(self.known).values())[model]
            raise table.error(
                item,
                f"another model wrote the same output, and has a lower or higher {quoted(column)}. "
                "One output gets one grade: keep one.",
            )
        return {row: self._label(grades[row]) for row in np.flatnonzero(~np.isnan(grades)).tolist()}

    @cached_property
    def true_grades(self) -> Floats:
        """By output."""
        assert self.truth is not None
        grades, clashes = _by_output(
            self._grades(self._cells(self.truth), "truth", self._numbers), self._numbers
        )
        if len(grades) and np.isnan(grades).all():
            raise TiebreakError(f"{self.table.path}: the --truth column {quoted(self.truth)} has no grades.")
        if count := len(np.unique(self._numbers[clashes])):
            self.notes.append(
                f"For {counted(count, 'output')} that several models wrote, the truth has different grades. "
                "Took the middle one, or the lower of the middle two."
            )
        return grades

    def rows_by_id(self) -> dict[str, int]:
        items, found = list(super().rows_by_id()), {}
        for texts, numbers in zip(outputs.output_texts(self.data), self._numbers.tolist(), strict=True):
            for item, text, number in zip(items, texts.to_pylist(), numbers, strict=True):
                if number >= 0:
                    found[outputs.output_id(item, text)] = number
        return found

    def oracle(self) -> Oracle:
        if self.options.engine is not None:
            return self._engine_oracle(self.options.engine, str(self.truth))
        grades = self.true_grades
        return lambda study, rows: [self._label(grade) for grade in grades[rows]]

    def _engine_oracle(self, engine: "Engine", truth: str) -> Oracle:
        """A bad truth is refused at once if it is in the first rows, and otherwise once it is fetched."""
        self._grades(self._cells(truth), "truth", self._numbers)
        if self.long:
            from tiebreak.engines.long import Pivoted

            engine = Pivoted(engine, self.layout._replace(of_outputs=[truth]), list(self.data))
            names = engine.by_model(truth)
        else:
            names = self._columns(truth)
        grades = np.empty(0)

        def answer(study: Study[Any], rows: list[int]) -> list[Label]:
            nonlocal grades
            if max(rows) >= len(grades):  # one scan for all that the study has fetched
                claim = claim_of(study)
                ids, numbers = list(claim.units.item_ids), claim.data["predictions"]
                found = looked_up(engine, str(self.id), dict.fromkeys(names.values(), True), ids)
                places: Any = [quoted(each) for each in ids]
                table = Table(self.table.path, found.column_names, len(ids), found.column, places, "the id")
                cells = {model: (table, column) for model, column in names.items()}
                grades = _by_output(self._grades(cells, "truth", numbers), numbers)[0]
            return [self._label(grade) for grade in grades[rows]]

        return answer

    def true_means(self, study: Study[Any]) -> dict[str, float]:
        """As a share of the scale. An output with no true grade counts as the worst, like a failed one."""
        scale = self.scale
        low, high = (scale.low, scale.high) if isinstance(scale, Numbers) else (0, len(scale.names) - 1)
        shares = np.append(np.nan_to_num((self.true_grades - low) / (high - low)), 0)
        return dict(zip(self.data, shares[self._numbers].mean(axis=1).tolist(), strict=True))


def _by_output(grades: Floats, numbers: NDArray[Any]) -> tuple[Floats, NDArray[np.bool_]]:
    """Each output's middle grade, and the cells that give it another."""
    given, count = ~np.isnan(grades), int(numbers.max()) + 1
    units, values = numbers[given], grades[given]
    sizes, ordered = np.bincount(units, minlength=count), values[np.lexsort((values, units))]
    middle = np.full(count + 1, np.nan)
    middle[:-1][sizes > 0] = ordered[(sizes.cumsum() - 1 - sizes // 2)[sizes > 0]]
    return middle[:-1], given & (grades != middle[numbers])
