"""What the page is told. Until the study has finished, none of it depends on which candidate leads."""

import hashlib
import threading
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import Any

from tiebreak.labelling import cards
from tiebreak.labelling.keys import class_keys
from tiebreak.labelling.progress import current_reading, reading
from tiebreak.labelling.session import Session
from tiebreak.labelling.web.handles import Handles
from tiebreak.labelling.web.images import Pictures
from tiebreak.study.loop import settings_of
from tiebreak.study.result import Result
from tiebreak.study.store import Store

_HISTORY_PAGE = 30
_TRAIL_POINTS = 120
_SAMPLED_ROWS = 50

Json = dict[str, Any]
NextSteps = Callable[[Result], list[str]]
"""Gives the lines under a result. Those that are indented are commands."""


class Views:
    def __init__(self, session: Session, images: Path | None, next_steps: NextSteps) -> None:
        self._session, self._study, self._next_steps = session, session.study, next_steps
        first, count = self._study.result(), len(self._study.ids)
        sampled = range(0, count, -(-count // _SAMPLED_ROWS))
        self.pictures = Pictures(images, [[text for _, text in self._cells(row)[0]] for row in sampled])
        place = self._study.path and self._study.path.resolve()
        rows = Store(place).digest() if place else first.rows
        self.key = hashlib.sha256(repr((place, first.seed, rows)).encode()).hexdigest()[:16]
        """Tells this study from another that is later served at the same address."""
        self.handles = Handles(f"{first.seed}" if session.claim.units.own_column else None)
        self.gauge = first.gauge.gauge
        self._trail = {first.labels_used: reading(first).bound}
        self._trail_lock = threading.Lock()

    def seat(self, seat: str, keep: list[int], classes_seen: int) -> Json:
        hand = self._session.deal(seat, keep)
        classes, step = self._study.classes, self._session.last_step(seat)
        view: Json = {
            "hand": [self.card(row) for row in hand],
            "undo": step and step.line,
            "labels_used": self._study.labels_used,
            "version": self.version(),
            "undone_classes": [place for place, name in enumerate(self._session.offered()) if name is None],
            "result": self._result() if not hand and self._session.finished else None,
        }
        # Classes are only ever added, and there may be many.
        if classes is not None and len(classes) != classes_seen:
            view |= {"classes": [str(name) for name in classes], "keys": class_keys(classes)}
        return view

    def card(self, row: int) -> Json:
        cells, own = self._cells(row)
        fields = [
            {"name": name} | self._content(row, place, text) for place, (name, text) in enumerate(cells)
        ]
        handle = self.handles.of(row)
        card = {
            "row": handle,
            "id": self._study.ids[row],
            "item": cells[0][1],
            "fields": fields[1:],
            "own": own,
        }
        # A file's name often gives its class away, so an image stands in for it.
        if "place" in fields[0]:
            card |= {"id": str(handle), "item": str(self._session.claim.units.item(row)), "fields": fields}
        return card

    def describe(self, row: int) -> str:
        """As the row's card does."""
        return f"{cards.words(self._study).unit.capitalize()} {self.card(row)['id']}"

    def cell(self, row: int, place: int) -> str:
        cells = self._cells(row)[0] if 0 <= row < len(self._study.ids) else []
        return cells[place][1] if 0 <= place < len(cells) else ""

    def version(self) -> str:
        """Changes with anything that moves the gauge, whoever did it."""
        settings = settings_of(self._study)
        return (
            f"{len(self._study.history())} {settings.target} {settings.budget} {hash(str(settings.options))}"
        )

    def history(self, skip: int, by: str) -> Json:
        answers = self._session.labelled(by)
        entries = []
        for row, label, by, at in answers[skip : skip + _HISTORY_PAGE]:
            card = self.card(row)
            summary = cards.summary([field.get("text", "") for field in card["fields"]], card["own"])
            entries.append(
                {"card": card, "summary": summary, "label": cards.label_text(label), "by": by, "at": at}
            )
        return {"entries": entries, "total": len(answers)}

    def progress(self, version_seen: str) -> Json:
        if (version := self.version()) == version_seen:
            return {"version": version}
        with self._trail_lock:
            now = current_reading(self._study)
            trail = [point for point in self._trail.items() if point[0] < now.labels_used]
            self._trail = dict([*trail, (now.labels_used, now.bound)])
        thinned = trail[:: len(trail) // _TRAIL_POINTS + 1]
        return asdict(now) | {"trail": [*thinned, (now.labels_used, now.bound)], "version": version}

    def _content(self, row: int, place: int, text: str) -> Json:
        if self.pictures.file(text):
            return {"image": f"/image/{self.handles.of(row)}/{place}?{self.key}", "place": place}
        if self.pictures.stands_for_one(place, text):
            return {"text": "", "fault": self.pictures.fault(text), "place": place}
        return {"text": text}

    def _cells(self, row: int) -> tuple[list[tuple[str, str]], list[str]]:
        """The item's, starting with its id, and the row's own texts."""
        fields, own = cards.fields(self._study, row)
        units = self._session.claim.units
        return [("id", units.item_ids[units.item(row)]), *fields.items()], list(own.values())

    def _result(self) -> Json:
        result = self._study.result()
        return {
            "certified": result.certified,
            "headline": cards.headline(result),
            "statement": result.statement,
            "caution": result.caution,
            "warnings": result.later_warnings,
            "next_steps": self._next_steps(result),
        }
