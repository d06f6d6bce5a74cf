"""Models' free-text outputs, counted by an engine. Each is compared by a digest, which no collation sways."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from sqlglot import exp

from tiebreak.arrays import Floats
from tiebreak.engines.answers import AnswersCensus, DissentCensus, PairsCensus, Values, one_if
from tiebreak.engines.census import Counts, Survey
from tiebreak.engines.engine import Engine
from tiebreak.engines.places import Hashing
from tiebreak.engines.trees import parsed
from tiebreak.engines.values import SPACES, Coding, as_text, distinct_values
from tiebreak.engines.view import View
from tiebreak.errors import TiebreakError
from tiebreak.inputs.segments import numbering
from tiebreak.labels import Classes, Numbers
from tiebreak.limits import MAX_TABLE_VALUES
from tiebreak.phrases import quoted
from tiebreak.scales import failures, outputs
from tiebreak.scales.grades import ALL_EMPTY, guessed_shares
from tiebreak.stats.accuracy import Groups, Signs
from tiebreak.stats.losses import UNANSWERED
from tiebreak.stats.shuffle import random_words
from tiebreak.study.settings import Data

_TEXTS = "outputs 0"


class OutputsCensus(AnswersCensus):
    """For each model the view has its text t, that text's digest h or -1 if it is empty, and its answer m.

    That is h, unless a baseline has failed. With a guess, q is the model's own, and g that of its output.
    """

    counted = (*AnswersCensus.counted, "outputs", "empty", "odd", "unanswered")
    guess_steps = 1 << 16

    def __init__(self, options: Mapping[str, Any], hashing: type[Hashing] = Hashing) -> None:
        super().__init__(options, hashing)
        self._places = range(len(self.models))

    def survey(self, engine: Engine, values: Values | None = None) -> Survey:
        guesses, segments, places = self.source["guess"] or [], self.source.get("segments"), self._places
        values = values or distinct_values(engine, [*guesses, *filter(None, [segments])])
        codings, answers = dict[str, Coding](), {f"m{n}": f"h{n}" for n in places}
        if guesses:
            codings, usual = self._guess_codings(guesses, values)
        if segments:
            codings["segment"] = Coding(segments, values[segments], numbering(self.options["segments"]))
        if (failed := self.source.get("failures")) is not None:
            digests = ", ".join(str(int(each)) for each in [-1, *failed])
            answers["m0"] = f"CASE WHEN h0 IN ({digests}) THEN {UNANSWERED} ELSE h0 END"
        answers |= {f"g{n}": _mean_guess(n, len(guesses), usual) for n in places if guesses}
        texts, digested = _texts(engine, self.source["models"])
        view = self.view(engine, texts | codings, [digested, answers])

        # 31 bits times 24 leave room for the sum.
        terms = [*(f"(h{n} % {2**31 - 1})" for n in places), *codings]
        weights = (random_words("columns", len(terms)) >> np.uint64(40)).tolist()
        is_new = (" AND ".join([f"h{n} >= 0", *(f"h{n} <> h{j}" for j in range(n))]) for n in places)
        sums = [
            [f"{self.guess_steps} - {one_if(f'm{n} >= 0')} * g{n}" for n in places if guesses],
            [" + ".join(map(one_if, is_new))],
            [one_if(f"h{n} < 0") for n in places],
            [one_if(f"h{n} % 2 = 1") for n in places],
            [one_if(f"m0 = {UNANSWERED}")],
        ]
        return self._counted(view, codings, dict(zip(terms, weights, strict=True)), sums)

    def _guess_codings(self, names: Sequence[str], values: Values) -> tuple[dict[str, Coding], int]:
        """In whole steps, so that their totals are exact, or -1 for none. Also gives their mean."""
        every, grades = [value for name in names for value in values[name]], self.source["classes"]

        def read(meaning: Callable[[Any], float]) -> Floats:
            return np.array([meaning(value.meaning) for value in every], dtype=float)

        space = Classes(grades) if grades else Numbers(*self.options["grades"])
        steps = np.rint(guessed_shares(read, space) * self.guess_steps)
        given = [(value, int(step)) for value, step in zip(every, steps, strict=True) if step >= 0]
        codes: dict[Any, int] = {value.meaning: step for value, step in given}
        usual = sum(value.rows * step for value, step in given) // sum(value.rows for value, _ in given)
        return {
            f"q{n}": Coding(name, values[name], lambda value: codes.get(value, -1))
            for n, name in enumerate(names)
        }, usual

    def findings(self, survey: Survey) -> dict[str, Any]:
        counts, has_baseline = survey.counts, "failures" in self.source
        if not self.units(counts):
            raise TiebreakError(ALL_EMPTY)
        empty, odd = (counts[name].sum(axis=0).tolist() for name in ("empty", "odd"))
        for n, model in enumerate(self.source["models"]):
            answers = int(counts["fingerprint"][0]) - empty[n]
            # A text that makes up nearly all of them makes nearly all the digests odd, or nearly all even.
            if answers and failures.may_be_stuck(max(odd[n], answers - odd[n]), answers):
                ((_, text, count),) = _commonest(survey.view, n, f"h{n} >= 0", 1)
                real = self.options.get("real_answers", ())
                failures.refuse_stuck_output(model, text, count, answers, real, any_text=has_baseline)
        unanswered = int(counts["unanswered"].sum())
        return {"invalid": empty} | ({"unanswered": unanswered} if unanswered else {})

    def units(self, counts: Counts) -> int:
        return int(counts["outputs"].sum())

    def arrays(self, rows: pa.Table) -> dict[str, Any]:
        def numbers(*names: str) -> NDArray[Any]:
            return np.array([rows[name].to_pylist() for name in names], dtype=np.int64)

        data = {_TEXTS: pa.table({str(n): rows[f"t{n}"].cast(pa.large_string()) for n in self._places})}
        if self.guesses:
            data["guess by model"] = numbers(*(f"g{n}" for n in self._places)).astype(np.int32)
        if "failures" in self.source:
            data["is unanswered"] = numbers("m0")[0] == UNANSWERED
        if "segments" in self.source:
            data["segments"] = numbers("segment")[0].astype(np.int16)
        return data

    def numbered(self, arrays: Data, held: Data) -> dict[str, Any]:
        texts = arrays[_TEXTS].columns
        numbers = np.empty((len(texts), 0), dtype=np.int32)
        if len(arrays[_TEXTS]):
            numbers = outputs.numbered(texts, outputs.texts_fingerprint(texts))
            numbers = outputs.keeping(held.get("predictions", numbers[:, :0]), numbers)
        data: dict[str, Any] = {"predictions": numbers}
        if self.guesses:
            guess = np.zeros(numbers.max(initial=-1) + 2, dtype=np.float32)
            guess[numbers] = arrays["guess by model"] / self.guess_steps
            data["guess"] = guess[:-1]
        if "failures" in self.source:
            data["unanswered"] = np.flatnonzero(arrays["is unanswered"])
        return data


class GradedPairsCensus(OutputsCensus, PairsCensus):
    pass


class GradedRowsCensus(OutputsCensus, DissentCensus):
    """There is one model. A cell is the guess at its output, or -1 if that is empty."""

    def __init__(self, options: Mapping[str, Any], hashing: type[Hashing] = Hashing) -> None:
        super().__init__(options, hashing)
        self.cell = f"CASE WHEN h0 < 0 THEN -1 ELSE {'g0' if self.guesses else 0} END"

    def groups(self, counts: Counts, data: Data) -> Groups:
        cells, sizes = counts["cells"], counts["sizes"]
        guessed = 1 - np.maximum(cells, 0) / self.guess_steps if self.guesses else None
        return Groups(Signs(None, guessed), sizes, (cells < 0) * (sizes - (data["predictions"] < 0).sum()))


def failed_outputs(engine: Engine, ids: str, models: Sequence[str], real_answers: Sequence[str]) -> list[int]:
    """The digests of the first model's outputs that stand for a failed call."""
    texts, digested = _texts(engine, models)
    view, pattern = View(engine, ids, {}, texts, derived=[digested]), failures.ROUGHLY_SUSPECT
    tallies, digests = [], dict[str, int]()
    for n, model in enumerate(models):
        rough = exp.RegexpLike(this=exp.column(f"t{n}"), expression=exp.Literal.string(pattern))
        found = _commonest(view, n, exp.and_(rough, f"h{n} >= 0"), MAX_TABLE_VALUES + 1)
        if len(found) > MAX_TABLE_VALUES:
            raise TiebreakError(
                f"Model {quoted(model)} has more different outputs that may be a failed call's than the "
                f"limit of {MAX_TABLE_VALUES:,}. Run those again or, if they did fail, make them empty."
            )
        digests |= {text: int(digest) for digest, text, _ in found}
        counts = {text: count for _, text, count in found}
        suspects = failures.suspects(pa.chunked_array([list(counts)], pa.large_string()))
        tallies.append(Counter({text: counts[text] for text in suspects}))
    failed = failures.failures(*tallies)
    return sorted(digests[text] for text in failed if not failures.is_declared(text, real_answers))


def _texts(engine: Engine, models: Sequence[str]) -> tuple[dict[str, Any], dict[str, Any]]:
    """The view's columns t, and its columns h."""
    texts, digests = {}, {}
    for n, name in enumerate(models):
        texts[f"t{n}"] = exp.func("COALESCE", as_text(engine.column(name)), exp.Literal.string(""))
        outputs.refuse_nested(name, engine.preview[name])
        rest = exp.Trim(this=exp.column(f"t{n}"), expression=exp.Literal.string(SPACES), position="LEADING")
        digest = Hashing(whole_ids=False).digest(engine, exp.column(f"t{n}"))
        digests[f"h{n}"] = exp.case().when(exp.Length(this=rest).eq(0), parsed("-1")).else_(digest)
    return texts, digests


def _mean_guess(model: int, guessed: int, usual: int) -> str:
    """Over those of the first `guessed` models that wrote the same output."""
    same = [one_if(f"h{other} = h{model} AND q{other} >= 0") for other in range(guessed)]
    total = " + ".join(f"{each} * q{other}" for other, each in enumerate(same))
    return f"COALESCE(CAST(FLOOR(({total}) / NULLIF({' + '.join(same)}, 0)) AS INT), {usual})"


def _commonest(view: View, model: int, condition: Any, count: int) -> Sequence[Sequence[Any]]:
    """Of a model's outputs that meet the condition: each one's digest, text and number of items."""
    query = view.select(f"h{model}", f"MIN(t{model}) AS sample", "COUNT(*) AS n").where(condition)
    query = query.group_by(f"h{model}").order_by("n DESC").limit(count)
    return view.engine.rows(query, "Looking for failed calls")
