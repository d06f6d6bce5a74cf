"""What the page is told. Until the study has finished, none of it depends on which candidate leads."""

import hashlib
import threading
from dataclasses import asdict
from pathlib import Path

from tiebreak.labelling.keys import ClassKeys
from tiebreak.labelling.progress import current_reading, reading
from tiebreak.labelling.session import Session
from tiebreak.labelling.web.gists import Gists
from tiebreak.labelling.web.result import NextSteps, result_view
from tiebreak.labelling.web.rows import Json, RowViews
from tiebreak.study.handing import holding_up, holds_of
from tiebreak.study.loop import settings_of
from tiebreak.study.review import Review
from tiebreak.study.reviewing import review_of
from tiebreak.study.store import Store

_TRAIL_POINTS = 120


class Views:
    def __init__(self, session: Session, images: Path | None, next_steps: NextSteps) -> None:
        self._session, self._study, self._next_steps = session, session.study, next_steps
        first = self._study.result()
        place = self._study.path and self._study.path.resolve()
        rows = Store(place).digest() if place else first.rows
        self.key = _digest((place, first.seed, rows))
        """Tells this study from another that is later served at the same address."""
        self.rows = RowViews(session, images, seed=first.seed, study_key=self.key)
        self.gists, self._keys = Gists(session, self.rows.pictures), ClassKeys()
        self.gauge = first.gauge.gauge
        self._trail = {first.labels_used: reading(first).bound}
        self._trail_lock = threading.Lock()

    def card(self, row: int, review: Review, by: str) -> Json:
        """With this labeller's own note only, as another's could sway them."""
        return self.rows.card(row) | {
            "gist": self.gists.of(row),
            "note": review.notes.get(row, {}).get(by, ""),
        }

    def describe(self, row: int) -> str:
        """To start a sentence."""
        return f"“{gist}”" if (gist := self.gists.of(row)) else self.rows.describe(row)

    def seat(self, seat: str, keep: list[int], classes_seen: int) -> Json:
        review = review_of(self._study)  # first, so that `seen` claims no more than the page has seen
        hand = self._session.deal(seat, keep)
        classes = self._study.classes
        offered = self._session.offered()
        view: Json = {
            "hand": [self.card(row, review, self._session.names[seat]) for row in hand],
            "seen": review.moment,
            "disagreements": self._session.disagreements_to_show(seat, at_work=bool(hand)),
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

    def holders(self, seat: str) -> Json:
        """Everyone else, if this seat has no rows. Otherwise those who keep its labels from counting."""
        holds = holds_of(self._study)
        shown = holding_up(self._study) if seat in holds else holds
        return {
            "holders": [
                {"key": _digest(key), "name": hold.holder, "rows": len(hold.all_rows), "until": hold.until}
                for key, hold in shown.items()
                if key != seat
            ]
        }

    def release(self, digest: str) -> None:
        """The page has only a digest, since a holder's key is another tab's seat, or a path."""
        for key in holds_of(self._study):
            if _digest(key) == digest:
                self._session.release(key)

    def progress(self, version_seen: str) -> Json:
        if (version := self.version()) == version_seen:
            return {"version": version}
        with self._trail_lock:
            now = current_reading(self._study)
            trail = [point for point in self._trail.items() if point[0] < now.labels_used]
            self._trail = dict([*trail, (now.labels_used, now.bound)])
        thinned = trail[:: len(trail) // _TRAIL_POINTS + 1]
        return asdict(now) | {"trail": [*thinned, (now.labels_used, now.bound)], "version": version}


def _digest(value: object) -> str:
    return hashlib.sha256(repr(value).encode()).hexdigest()[:16]
