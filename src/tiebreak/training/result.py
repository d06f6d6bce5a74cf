"""What `train` hands back: the labels, the model, and what must be said about them."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from tiebreak.arrays import UNLABELLED
from tiebreak.columns import Ids
from tiebreak.errors import TiebreakError
from tiebreak.labels import SKIP, Name
from tiebreak.learner import Verdict
from tiebreak.phrases import counted, listed, percent, quoted
from tiebreak.stats.audits import AuditRecord, allowed_errors
from tiebreak.study.result import ADVICE, PER_ROW, Result, confidence, opening
from tiebreak.study.settings import Progress
from tiebreak.study.summary import Measure
from tiebreak.study.yardstick import shown_bound
from tiebreak.training.model import Model, named
from tiebreak.training.recall import ClassCounts, max_error_allowing

_POOR_RECALL, _OFFERED_RECALL = 0.6, 0.9


class UsersColumns(NamedTuple):
    ids: pa.ChunkedArray | None
    cells: Mapping[str, Any]
    pandas_index: pa.Table | None


@dataclass(frozen=True, kw_only=True)
class TrainResult(Result):
    error_bound: float
    """The largest share of all the labels that can be wrong, as proved so far."""
    max_error: float
    human_counts: dict[Name, int]
    """People's labels by class. "Can't tell" is a class like any other, and is listed as "?"."""
    model_counts: dict[Name, int]
    least_recall: dict[Name, float] = field(metadata=ADVICE, default_factory=dict)
    """For each class, the least share of its rows that have its label. It follows from `error_bound`."""
    audits: tuple[AuditRecord, ...]
    labels_left: int | None = field(metadata=ADVICE)
    """A rough estimate of the labels still needed, once there is a model."""
    labels: NDArray[Any] = field(metadata=PER_ROW, compare=False, repr=False)
    """One per row: a person's where there is one, and the model's otherwise. None before there is a model."""
    human: NDArray[np.bool_] = field(metadata=PER_ROW, compare=False, repr=False)
    confidence: NDArray[np.float64] = field(metadata=PER_ROW, compare=False, repr=False)
    """A rough, uncertified chance that the model's label is right. NaN for people's labels."""
    model: Model = field(metadata=PER_ROW, compare=False, repr=False)
    _users_columns: Callable[[], UsersColumns] = field(metadata=PER_ROW, compare=False, repr=False)

    @property
    def measure(self) -> Measure:
        return Measure(
            "error",
            self.error_bound,
            self.max_error,
            True,
            "Certified error bound",
            title="Wrong labels, at most",
        )

    @property
    def headline(self) -> str:
        if poor := self.poorly_covered:
            return f"All {self.rows:,} rows are labelled, but much of {quoted(poor[0])} may be missed"
        return f"All {self.rows:,} rows are labelled"

    @property
    def poorly_covered(self) -> list[Name]:
        """The classes for which the certificate proves little, the worst first."""
        poor = [name for name, least in self.least_recall.items() if least < _POOR_RECALL]
        return sorted(poor, key=self.least_recall.__getitem__) if self.certified else []

    @property
    def suggested_target(self) -> float | None:
        counts = _class_counts(self)
        seen = [counts[name] for name in self.poorly_covered if self.human_counts[name]]
        errors = [each.errors_that_secure(_OFFERED_RECALL) for each in seen]
        return max_error_allowing(min(errors), self.rows) if errors else None

    def max_error_for(self, name: Name, recall: float) -> float:
        """The `max_error` to go on to, so that at least this share of the class's rows get its label."""
        if name not in self.least_recall:
            raise TiebreakError(
                f"There is no class {name!r}. The classes are {listed([*map(quoted, self.least_recall)])}."
            )
        if not 0 < recall <= 1:
            raise TiebreakError(f"recall must be above 0 and at most 1, such as 0.9, not {recall!r}.")
        return max_error_allowing(_class_counts(self)[name].errors_that_secure(recall), self.rows)

    @property
    def labels_to_go(self) -> int | None:
        return self.labels_left

    def to_pandas(self) -> Any:
        """`to_table` as a pandas frame, with the index that the items had."""
        frame, index = self.to_table().to_pandas(), self._users_columns().pandas_index
        return frame if index is None else frame.set_axis(index.to_pandas().index)

    def to_table(self) -> pa.Table:
        """Each row's id and columns, then its `label`, `source` and `confidence`."""
        ids, cells, _ = self._users_columns()
        sources = np.where(self.human, "human", "model")
        return labelled_rows(Ids(self.rows, ids).column(), cells, self.labels, sources, self.confidence)


def labelled_rows(
    ids: Any, cells: Mapping[str, Any], labels: NDArray[Any], sources: NDArray[Any], chances: NDArray[Any]
) -> pa.Table:
    missing = np.zeros(len(labels), dtype=bool)
    if labels.dtype == object:
        missing = np.array([label is None for label in labels], dtype=bool)
        labels = np.array([str(label) for label in labels], dtype=object)
    last = {
        "label": pa.array(labels, mask=missing),
        "source": pa.array(sources, pa.string(), mask=missing),
        "confidence": pa.array(chances.round(3), mask=missing | np.isnan(chances)),
    }
    table = {"id": ids}
    for name, values in cells.items():
        while name in table or name.strip().casefold() in ("id", *last):
            name += " (original)"
        table[name] = values
    return pa.table(table | last)


def train_result(
    verdict: Verdict,
    progress: Progress,
    codes: NDArray[np.int32],
    chances: NDArray[np.float64],
    model: Model,
    users_columns: Callable[[], UsersColumns],
) -> TrainResult:
    settings = progress.settings
    names = settings.classes or []
    human = np.isnan(chances)
    human_counts, model_counts = (_counts(codes[rows], names) for rows in (human, ~human))
    if not progress.cant_tell and not model_counts[SKIP.value] and SKIP.value not in names:
        del human_counts[SKIP.value], model_counts[SKIP.value]
    for undone in [name for name in names if name in progress.undone_classes and not model_counts[name]]:
        del human_counts[undone], model_counts[undone]
    result = TrainResult(
        **progress.common_fields(),
        statement=_statement(verdict, progress, human_counts, model_counts),
        warnings=tuple(_warnings(progress, human_counts, model_counts)),
        error_bound=float(verdict.bound),
        max_error=settings.target,
        human_counts=human_counts,
        model_counts=model_counts,
        audits=verdict.choice.audits,
        labels_left=verdict.choice.labels_left,
        labels=named(codes, names),
        human=human,
        confidence=chances,
        model=model,
        _users_columns=users_columns,
    )
    least = {name: counts.least_recall for name, counts in _class_counts(result).items()}
    result = replace(result, least_recall=least)
    if not result.certified or not least:
        return result
    caution = _caution(result)
    warnings = (caution, *result.warnings) if caution else result.warnings
    return replace(
        result, statement=f"{result.statement} {_recalls(least)}", caution=caution, warnings=warnings
    )


def _class_counts(result: TrainResult) -> dict[Name, ClassCounts]:
    wrong, untold = round(result.error_bound * result.rows), result.rows - sum(result.human_counts.values())
    return {
        name: ClassCounts(result.human_counts[name], by_model, untold - by_model, wrong)
        for name, by_model in result.model_counts.items()
        if name != SKIP.value
    }


def _recalls(least_recall: dict[Name, float]) -> str:
    lowest_first = sorted(least_recall.items(), key=lambda pair: pair[1])
    shares = listed([f"{quoted(name)} {floored_percent(least)}" for name, least in lowest_first])
    return f"The least recall that this proves, or share of a class's rows that have its label: {shares}."


def _caution(result: TrainResult) -> str:
    if not (poor := result.poorly_covered):
        return ""
    worst = (
        f"a recall of only {floored_percent(result.least_recall[poor[0]])} is proved for {quoted(poor[0])}"
    )
    lead = f"Much of {listed([*map(quoted, poor)])} may be missed: {worst}."
    if (target := result.suggested_target) is None:
        offer = "No row has been given such a label. Only labelling every row rules one out."
    else:
        price = "with more labels" if allowed_errors(target, result.rows) else "by labelling every row"
        offer = (
            f"A max_error of {percent(target)} would secure {percent(_OFFERED_RECALL)} recall for "
            f"{listed([quoted(name) for name in poor if result.human_counts[name]])}, {price}."
        )
    return f"{lead} {offer}"


def floored_percent(share: float) -> str:
    return f"{math.floor(100 * share)}%"


def _counts(codes: NDArray[np.int32], names: list[Name]) -> dict[Name, int]:
    _, cant_tell, *counts = np.bincount(codes - UNLABELLED, minlength=len(names) - UNLABELLED).tolist()
    by_name = dict(zip(names, counts, strict=True))
    return by_name | {SKIP.value: cant_tell + by_name.get(SKIP.value, 0)}


def _statement(
    verdict: Verdict, progress: Progress, by_people: dict[Name, int], by_model: dict[Name, int]
) -> str:
    settings, told = progress.settings, len(progress.labels)
    target = f"{percent(settings.target)} ({counted(allowed_errors(settings.target, settings.rows), 'row')})"
    known = f" ({told - progress.labels_used:,} known at the start)" if told > progress.labels_used else ""
    answered, filled = (
        f"labels were given for {told:,} of {counted(settings.rows, 'row')}{known}",
        sum(by_model.values()),
    )
    if progress.status == "certified":
        claim = (
            f"all {settings.rows:,} rows are labelled, {told:,} as given{known} and {filled:,} by the "
            f"model; at most {target} are wrong, {confidence(settings.delta)}."
        )
    elif filled:
        share = percent(shown_bound(float(verdict.bound), settings.target))
        most = counted(round(verdict.bound * settings.rows), "row")
        claim = (
            f"{answered}, and the model labels the rest. Up to {share} ({most}) of all the labels could be "
            f"wrong. The target is {target}."
        )
    else:
        claim = f"{answered}, and no model has labelled the rest yet. The target is at most {target} wrong."
    counts = [
        f"{quoted(name)} ({count:,}{f' + {by_model[name]:,}' if filled else ''})"
        for name, count in by_people.items()
    ]
    sources = "Given labels + the model's" if filled else "Given labels"
    by_class = f" {sources}, by class: {listed(counts)}." if told else ""
    return f"{opening(progress.status)}: {claim}{by_class}"


def _warnings(progress: Progress, by_people: dict[Name, int], by_model: dict[Name, int]) -> list[str]:
    settings = progress.settings
    totals = {name: count + by_model[name] for name, count in by_people.items()}
    if not any(by_model.values()):
        return []
    warnings = []
    if settings.open_classes and progress.status == "running":
        warnings.append("No classes were declared, so each new label starts one, even a typo.")
    # A certificate says more of a named class: its least recall, with a caution where that is poor.
    certified = progress.status == "certified"
    if sum(total > 0 for total in totals.values()) == 1 and not (certified and len(totals) > 1):
        warnings.append(
            f"All rows have one label. A class rarer than {percent(settings.target)} may have been missed."
        )
    allowed = allowed_errors(settings.target, settings.rows)
    rare = [quoted(name) for name, total in totals.items() if total <= allowed and name != SKIP.value]
    if rare and not certified:
        warnings.append(
            f"Rarer than {percent(settings.target)} of the rows, so the bound would hold even if the model "
            f"missed all of one: {listed(rare)}. Lower max_error if such a class matters."
        )
    if SKIP.value in totals:
        warnings.append(
            f'"Can\'t tell" is treated as a class: it was given to {counted(by_people[SKIP.value], "row")}, '
            f"and the model chose it for {by_model[SKIP.value]:,}."
        )
    return warnings
