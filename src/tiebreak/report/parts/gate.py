"""The gate's part of the report: each interval against its margin, and rows on which the two differ."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from tiebreak.claims.gate.claim import GateClaim, gate_losses
from tiebreak.claims.gate.result import GateResult
from tiebreak.data.files.writing import cell_text
from tiebreak.labels import Label
from tiebreak.report.bars import gap_bars
from tiebreak.report.part import ReportPart
from tiebreak.scales.pairs import OutputPairs
from tiebreak.stats.losses import Losses
from tiebreak.study.record import Record
from tiebreak.study.units import Units

_EXAMPLES, _FIELDS, _LONGEST_TEXT = 5, 8, 400


class Example(NamedTuple):
    id: str
    segment: Any
    fields: dict[str, str]
    answers: Sequence[tuple[str, Label | None]]
    """The baseline's and then the candidate's, each with its grade if it has one of its own."""
    label: Label | None


def report_part(claim: GateClaim, record: Record, result: GateResult) -> ReportPart:
    losses = gate_losses(claim.scale)
    losses.record(*record.coded_labels())
    items = np.union1d(losses.items(losses.told), losses.free_items)
    low, high, answered, unknown = losses.limits(items)
    judged = (answered & ~unknown).all(axis=0)
    failing = np.zeros(len(items), dtype=bool)
    if claim.segments is not None:
        failing = np.array([each["decision"] == "fail" for each in result.segments])[claim.segments[items]]

    changes = {}
    for name, change in {"broke": low[1] - high[0], "mended": low[0] - high[1]}.items():
        order = np.lexsort((-change, ~failing))
        rows = items[order[(judged & (change > 0))[order]]] // claim.scale.ways
        found = list(dict.fromkeys(rows.tolist()))
        changes[name] = len(found), [_example(claim, record, losses, item) for item in found[:_EXAMPLES]]
    (titles, *cells), lines = result.lines_table, result.lines
    bars, zero = gap_bars([(*line[2:], line.of["margin"]) for line in lines], result.yardstick)
    kinds = [line.outcome if line.outcome in ("pass", "fail") else "undecided" for line in lines]
    values = {
        "changed": changes,
        "titles": titles if result.segments else ["", *titles[1:]],
        "lines": list(zip(cells, bars, kinds, strict=True)),
        "zero": zero,
    }
    return ReportPart(Path(__file__).with_suffix(".html"), values)


def _example(claim: GateClaim, record: Record, losses: Losses, item: int) -> Example:
    units, own = losses.units(slice(None), np.array([item]))[:, 0].tolist(), claim.units.own_column
    fields = Units(claim.data, claim.scale.item_count).shown([item])[0]
    answers: list[tuple[str, Label | None]]
    if isinstance(pairs := claim.units, OutputPairs):
        numbers = claim.scale.answers[:, item].tolist()
        answers = [(_cut(pairs.outputs.text(each)) if each >= 0 else "", None) for each in numbers]
    elif own:
        answers = [
            (_cut(claim.units.shown([unit])[0][own]), record.labels[unit]) if unit >= 0 else ("", None)
            for unit in units
        ]
    else:
        classes = record.settings.classes or []
        answers = [(_cut(classes[code]) if code >= 0 else "", None) for code in losses.answers[:, item]]
    return Example(
        claim.units.item_ids[item],
        claim.options["segments"][claim.data["segments"][item]] if claim.options["segments"] else None,
        {name: _cut(fields[name]) for name in list(fields)[:_FIELDS]},
        answers,
        None if claim.scale.graded else record.labels[item],
    )


def _cut(value: Any) -> str:
    text = cell_text(value)
    return text if len(text) <= _LONGEST_TEXT else f"{text[:_LONGEST_TEXT]}…"
