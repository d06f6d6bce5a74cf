"""A row as the page shows it: its item's fields, its own outputs and its pictures."""

from pathlib import Path
from typing import Any

from tiebreak.data.logs.turns import OF_TOOLS, Turn
from tiebreak.labelling import cards
from tiebreak.labelling.keys import grade_keys
from tiebreak.labelling.session import Session
from tiebreak.labelling.web.formatting import formatted
from tiebreak.labelling.web.handles import Handles
from tiebreak.labelling.web.images import Pictures
from tiebreak.study.loop import settings_of

_SAMPLED_ROWS = 50

Json = dict[str, Any]


class RowViews:
    def __init__(self, session: Session, images: Path | None, *, seed: int, study_key: str) -> None:
        self._session, self._study, self._study_key = session, session.study, study_key
        count = len(self._study.ids)
        sampled = range(0, count, -(-count // _SAMPLED_ROWS))
        self.pictures = Pictures(images, list(map(self._texts, sampled)))
        self.handles = Handles(f"{seed}" if session.claim.units.own_column else None)

    @property
    def rubric(self) -> list[Json] | None:
        text = settings_of(self._study).rubric
        return _turns([("", text)]) if text else None

    @property
    def grade_keys(self) -> dict[str, int]:
        ends = cards.number_range(self._study)
        return grade_keys(*ends) if ends and cards.words(self._study).ends else {}

    def card(self, row: int) -> Json:
        cells, own = self._cells(row)
        fields = [
            {"name": name} | self._content(row, place, passage) for place, (name, passage) in enumerate(cells)
        ]
        handle = self.handles.of(row)
        card = {
            "row": handle,
            "id": self._study.ids[row],
            "item": cards.text(cells[0][1]),
            "fields": fields[1:],
            "own": list(map(cards.text, own)),
            "own_turns": list(map(_turns, own)),
        }
        # A file's name often gives its class away, so an image stands in for it.
        if "place" in fields[0]:
            card |= {"id": str(handle), "item": str(self._session.claim.units.item(row)), "fields": fields}
        return card

    def describe(self, row: int) -> str:
        """As the row's card does."""
        return f"{cards.words(self._study).unit.capitalize()} {self.card(row)['id']}"

    def cell(self, row: int, place: int) -> str:
        cells = self._texts(row) if 0 <= row < len(self._study.ids) else []
        return cells[place] if 0 <= place < len(cells) else ""

    def _content(self, row: int, place: int, passage: list[Turn]) -> Json:
        if self.pictures.file(text := cards.text(passage)):
            return {"image": f"/image/{self.handles.of(row)}/{place}?{self._study_key}", "place": place}
        if self.pictures.stands_for_one(place, text):
            return {"text": "", "fault": self.pictures.fault(text), "place": place}
        return {"text": text, "turns": _turns(passage)}

    def _texts(self, row: int) -> list[str]:
        return [cards.text(passage) for _, passage in self._cells(row)[0]]

    def _cells(self, row: int) -> tuple[list[tuple[str, list[Turn]]], list[list[Turn]]]:
        """The item's, starting with its id, and the row's own."""
        fields, own = cards.passages(self._study, row)
        units = self._session.claim.units
        return [("id", [("", units.item_ids[units.item(row)])]), *fields.items()], list(own.values())


def _turns(passage: list[Turn]) -> list[Json]:
    """What goes to a tool or comes from one is data, and so is not formatted."""
    is_data = [role.startswith(OF_TOOLS) for role, _ in passage]
    pages = formatted(tuple("" if data else text for (_, text), data in zip(passage, is_data, strict=True)))
    return [
        {"role": role, "text": text, "is_data": data, "html": html}
        for (role, text), data, html in zip(passage, is_data, pages, strict=True)
    ]
