"""Which rows a tab, a sheet or an oracle gets, given what the others hold. It decides only the cost."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import chain, zip_longest

from tiebreak.study.holds import Hold, Kind
from tiebreak.study.state import State

# A holder is idle once others have given twice as many answers as it was dealt rows, and at least 6.
_PATIENCE_PER_ROW, _LEAST_PATIENCE = 2, 6
# A tab renews its hold while someone moves or types there.
_QUIET_SECONDS = 30
_ANSWERS_PER_SHEET = 2


def deal(
    state: State,
    holds: dict[str, Hold],
    kind: Kind,
    names: Mapping[str, str],
    count: int,
    budget: int | None,
    *,
    keep: Sequence[int] = (),
    exclude: Collection[int] = (),
) -> dict[str, list[int]]:
    """Share `count` rows among the holders that `names` has by key, and enter that in `holds`.

    They get `keep` and their own rows again, and then the most urgent that are free or an idle holder's.
    """
    idle = {key for key in holds if _is_idle(state, holds[key], holds.values())}
    before = {key: holds.pop(key) for key in names if key in holds}
    barred = {row for row in exclude if row not in state.labels}
    if budget is not None:
        count = max(min(count, budget - state.labels_used - len(barred)), 0)

    taken = barred.union(*(hold.rows for hold in holds.values()))
    own = chain(keep, *zip_longest(*(hold.rows for hold in before.values())))
    rows = [row for row in dict.fromkeys(own) if not (row is None or row in state.labels or row in taken)]
    rows = rows[:count] if rows and len(state.learner().ask(1)) else []
    for spared in _spared(kind, [hold for key, hold in holds.items() if key not in idle]):
        rows += _more(state, count - len(rows), rows, spared, barred, budget)
        if rows:
            break

    hands = _shared(state, rows, {key: before[key].rows if key in before else [] for key in names})
    take_away(holds, rows)
    for key, hand in hands.items():
        # Asking again for the same rows is no work.
        unchanged = kind == "seat" and key in before and not set(hand).isdisjoint(before[key].rows)
        line = before[key].line if unchanged else len(state.history)
        holds[key] = Hold.starting(kind, names[key], hand, line, len(rows))
    return hands


def take_away(holds: Mapping[str, Hold], rows: Collection[int]) -> None:
    gone = set(rows)
    for hold in holds.values():
        hold.rows = [row for row in hold.rows if row not in gone]


def excuse_seats(holds: Mapping[str, Hold], told: int, lines: int) -> None:
    """A sheet's `told` answers came at once, so someone at a tab had no time to keep up with them.

    A few still count, or a script that tells sheet after sheet would never get that tab's rows.
    """
    for hold in filter(_is_watched, holds.values()):
        hold.line = min(hold.line + max(told - _ANSWERS_PER_SHEET, 0), lines)


def _is_idle(state: State, hold: Hold, holds: Collection[Hold]) -> bool:
    # In a team, the others together answer many rows in the time that one person needs for one.
    colleagues = sum(hold.kind == other.kind == "seat" and other.line > hold.line for other in holds)
    patience = max(_PATIENCE_PER_ROW * hold.dealt, _LEAST_PATIENCE)
    return len(state.history) - hold.line > patience * max(colleagues, 1)


def _spared(kind: Kind, working: list[Hold]) -> Iterator[list[Hold]]:
    """Whose rows to pass over: everyone's, and then fewer, for as long as that leaves nothing to label."""
    yield working
    present = [hold for hold in working if hold.kind == "oracle" or _is_watched(hold)]
    if len(present) < len(working):
        yield present
    if present and kind != "seat":  # A person can wait, but a script would take it for the end.
        yield []


def _is_watched(hold: Hold) -> bool:
    return hold.kind == "seat" and hold.seconds_unrenewed <= _QUIET_SECONDS


def _more(
    state: State, count: int, hand: list[int], spared: list[Hold], barred: set[int], budget: int | None
) -> list[int]:
    """A seat that holds one of an item's rows gets the rest of them too."""
    units, out = state.claim.units, barred.union(hand, *(hold.rows for hold in spared))
    if budget is not None:
        count = min(count, budget - state.labels_used - len(out))
    if count <= 0:
        return []
    items = {units.item(row) for hold in spared if hold.kind == "seat" for row in hold.rows}
    out.update(row for item in items for row in units.of_item(item) if row not in state.labels)
    last = set(map(units.item, hand[-1:]))
    spare = (units.most_per_item - 1) * len(last)
    asked = state.learner().ask(min(count + spare, state.settings.rows), out).tolist()
    return sorted(asked, key=lambda row: units.item(row) not in last)[:count]


def _shared(state: State, rows: list[int], before: dict[str, list[int]]) -> dict[str, list[int]]:
    """Dealt in turn, so that everyone starts on the most urgent rows. An item's rows stay together."""
    if len(before) == 1:
        return dict.fromkeys(before, rows)
    item = state.claim.units.item
    items: dict[int, list[int]] = {}
    for row in rows:
        items.setdefault(item(row), []).append(row)
    owners = {item(row): key for key, own in before.items() for row in own}
    hands: dict[str, list[list[int]]] = {key: [] for key in before}
    for number, its_rows in items.items():
        hands[owners.get(number) or min(hands, key=lambda key: len(hands[key]))].append(its_rows)
    return {key: list(chain(*hand)) for key, hand in hands.items()}
