"""What the page is told. Until the study has finished, none of it depends on which candidate leads."""

import hashlib
import threading
from dataclasses import asdict
from pathlib import Path

from tiebreak.labelling import cards
from tiebreak.labelling.keys import ClassKeys
from tiebreak.labelling.progress import current_reading, reading
from tiebreak.labelling.session import Session
from tiebreak.labelling.web.result import NextSteps, result_view
from tiebreak.labelling.web.rows import Json, RowViews
from tiebreak.study.loop import settings_of
from tiebreak.study.store import Store

_HISTORY_PAGE = 30
_TRAIL_POINTS = 120


class Views:
    def __init__(self, session: Session, images: Path | None, next_steps: NextSteps) -> None:
        self._session, self._study, self._next_steps = session, session.study, next_steps
        first = self._study.result()
        place = self._study.path and self._study.path.resolve()
        rows = Store(place).digest() if place else first.rows
        self.key = hashlib.sha256(repr((place, first.seed, rows)).encode()).hexdigest()[:16]
        """Tells this study from another that is later served at the same address."""
        self.rows = RowViews(session, images, seed=first.seed, study_key=self.key)
        self._keys = ClassKeys()
        self.gauge = first.gauge.gauge
        self._trail = {first.labels_used: reading(first).bound}
        self._trail_lock = threading.Lock()

    def seat(self, seat: str, keep: list[int], classes_seen: int) -> Json:
        hand = self._session.deal(seat, keep)
        classes, step = self._study.classes, self._session.last_step(seat)
        offered = self._session.offered()
        view: Json = {
            "hand": [self.rows.card(row) for row in hand],
            "undo": step and step.line,
            "labels_used": self._study.labels_used,
            "version": self.version(),
            "undone_classes": [place for place, name in enumerate(offered) if name is None],
            "keys": self._keys.of(offered),
            "result": None,
        }
        if not hand and self._session.finished:
            view["result"] = result_view(self._study.result(), self._next_steps)
        # Classes are only ever added, and there may be many.
        if classes is not None and len(classes) != classes_seen:
            view |= {"classes": [str(name) for name in classes]}
        return view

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
            card = self.rows.card(row)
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
