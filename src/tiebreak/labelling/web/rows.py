"""A row as the page shows it: its item's fields, its own outputs and its pictures."""

from pathlib import Path
from typing import Any

from tiebreak.labelling import cards
from tiebreak.labelling.session import Session
from tiebreak.labelling.web.handles import Handles
from tiebreak.labelling.web.images import Pictures

_SAMPLED_ROWS = 50

Json = dict[str, Any]


class RowViews:
    def __init__(self, session: Session, images: Path | None, *, seed: int, study_key: str) -> None:
        self._session, self._study, self._study_key = session, session.study, study_key
        count = len(self._study.ids)
        sampled = range(0, count, -(-count // _SAMPLED_ROWS))
        self.pictures = Pictures(images, [[text for _, text in self._cells(row)[0]] for row in sampled])
        self.handles = Handles(f"{seed}" if session.claim.units.own_column else None)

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

    def _content(self, row: int, place: int, text: str) -> Json:
        if self.pictures.file(text):
            return {"image": f"/image/{self.handles.of(row)}/{place}?{self._study_key}", "place": place}
        if self.pictures.stands_for_one(place, text):
            return {"text": "", "fault": self.pictures.fault(text), "place": place}
        return {"text": text}

    def _cells(self, row: int) -> tuple[list[tuple[str, str]], list[str]]:
        """The item's, starting with its id, and the row's own texts."""
        fields, own = cards.fields(self._study, row)
        units = self._session.claim.units
        return [("id", units.item_ids[units.item(row)]), *fields.items()], list(own.values())
