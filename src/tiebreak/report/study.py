"""A verified study as one page."""

import shlex
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path

from tiebreak import registry
from tiebreak.data.files.writing import atomic, check_destination
from tiebreak.errors import TiebreakError
from tiebreak.labels import SKIP
from tiebreak.phrases import decimal
from tiebreak.report.calls import calls_part
from tiebreak.report.charts import progress_chart
from tiebreak.report.page import TEMPLATES, render
from tiebreak.report.part import ReportPart
from tiebreak.study.summary import STATUS_WORDS, key_figures
from tiebreak.study.verification import Verification

_MOST_LINES = 200
_LONGEST_NAME = 120
_MASTHEAD = b'<span class="brand">Tiebreak</span>'


def write_report(path: Path, verify: Callable[[], Verification], *, force: bool) -> Verification:
    """Nothing is written unless `verify` returns."""
    check_destination(path, (".html", ".htm"))
    if not force and path.exists() and _MASTHEAD not in path.read_bytes():
        raise TiebreakError(
            f"{path} already exists and is not a report. "
            "Choose another name, or replace it with --force (in Python, force=True)."
        )
    verified = verify()
    page = study_page(verified)
    with atomic(path) as file:
        file.write(page.encode(errors="replace"))
    return verified


def study_page(verified: Verification) -> str:
    """The same study always gives the same page."""
    record, result = verified.record, verified.result
    settings, measured = record.settings, result.measure
    own = registry.part("report.parts", settings.job)
    part = own.report_part(record.claim, record, result) if own else ReportPart()
    labellers, changes = record.labellers()
    name = record.store.path and record.store.path.name
    points = [*record.replay(part.moments), (record.labels_used, measured.bound)]
    return render(
        part.template or TEMPLATES / "study.html",
        title=name or f"{settings.job} study",
        result=result,
        claimed=verified.claimed,
        status=STATUS_WORDS[result.status],
        figures=key_figures(result),
        measure=measured,
        settings=settings,
        test=record.claim.test,
        on_trust=record.claim.source.on_trust,
        known=len(record.known),
        progress=progress_chart(
            points, measured, part.phase, part.phases, result.label_noun, result.certified
        )
        if record.labels_used and result.status != "failed"
        else None,
        labellers=labellers,
        changes=changes,
        agreement=record.agreement(),
        disputes=list(record.review().disputes.values()),
        words=record.claim.units.words,
        ids=record.claim.units.ids,
        input_digest=verified.input_digest,
        record_digest=verified.record_digest,
        argument=name and shlex.quote(f"./{name}" if name.startswith("-") else name),
        version=version("tiebreak"),
        most_lines=_MOST_LINES,
        decimal=decimal,
        short=_short,
        when=_when,
        **calls_part(record, result),
        **part.values,
    )


def _short(name: object) -> str:
    text = "can't tell" if name is SKIP else str(name)
    return text if len(text) <= _LONGEST_NAME else f"{text[:_LONGEST_NAME]}…"


def _when(moment: object) -> str:
    """An ISO 8601 time in UTC, to the minute."""
    return str(moment)[:16].replace("T", " ")
