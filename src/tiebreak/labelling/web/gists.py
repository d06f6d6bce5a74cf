"""A row in a few words, by which a labeller knows it again, and all the text by which it can be found."""

from tiebreak.data.logs.turns import USER, Turn
from tiebreak.labelling import cards
from tiebreak.labelling.session import Session
from tiebreak.labelling.web.images import Pictures

_ITEM_CHARACTERS, _OWN_CHARACTERS = 50, 30


class Gists:
    """None gives a picture's file name, which often tells its class."""

    def __init__(self, session: Session, pictures: Pictures) -> None:
        self._session, self._pictures = session, pictures
        self._searched: dict[int, str] = {}

    def of(self, row: int) -> str:
        """Empty if the row shows no text."""
        item, own = self._passages(row)
        parts = [_short(" · ".join(filter(None, map(_last_question, item))), _ITEM_CHARACTERS)]
        parts += [_short(passage[-1][1], _OWN_CHARACTERS) for passage in own]
        return " · ".join(filter(None, parts))

    def searched(self, row: int) -> str:
        if row not in self._searched:
            item, own = self._passages(row)
            units = self._session.claim.units
            ids = [] if self._is_picture(0, units.item_ids[units.item(row)]) else [units.ids[row]]
            self._searched[row] = "\n".join([*ids, *map(cards.text, [*item, *own])]).casefold()
        return self._searched[row]

    def _passages(self, row: int) -> tuple[list[list[Turn]], list[list[Turn]]]:
        item, own = cards.passages(self._session.study, row)
        places = enumerate(item.values(), 1)
        return [each for place, each in places if not self._is_picture(place, cards.text(each))], [
            *own.values()
        ]

    def _is_picture(self, place: int, text: str) -> bool:
        return bool(self._pictures.file(text) or self._pictures.stands_for_one(place, text))


def _last_question(passage: list[Turn]) -> str:
    return next((text for role, text in reversed(passage) if role == USER), passage[-1][1])


def _short(text: str, most: int) -> str:
    text = " ".join(text[: 20 * most].split())
    return text if len(text) <= most else f"{text[:most].rstrip()}…"
