"""Which rows a tab, a sheet or an oracle gets, given what the others hold. It decides only the cost."""

from collections.abc import Collection, Mapping, Sequence
from itertools import chain, zip_longest

from tiebreak.learner import Learner
from tiebreak.study.holds import Hold, Kind
from tiebreak.study.lookahead import Lookahead
from tiebreak.study.state import State


def deal(
    state: State,
    lookahead: Lookahead,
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

    They get `keep` and their own rows again, and then the most urgent that are free. Nobody's rows are
    taken away, except that an oracle with nothing else to do takes another oracle's.
    """
    everyone = list(holds.values())
    before = {key: holds.pop(key) for key in names if key in holds}
    barred = {row for row in exclude if row not in state.labels}
    if budget is not None:
        count = max(min(count, budget - state.labels_used - len(barred)), 0)

    taken = barred.union(*(hold.rows for hold in holds.values()))
    own = chain(keep, *zip_longest(*(hold.rows for hold in before.values())))
    rows = [row for row in dict.fromkeys(own) if not (row is None or row in state.labels or row in taken)]
    rows = rows[:count] if rows and len(state.learner().ask(1)) else []
    if len(rows) < count and (learner := lookahead.learner(everyone)):
        rows += _more(state, learner, count - len(rows), rows, holds.values(), barred, budget)
        if kind == "oracle" and not rows:
            people = [hold for hold in holds.values() if hold.kind != "oracle"]
            rows = _more(state, learner, count, [], people, barred, budget)

    hands = _shared(state, rows, {key: before[key].rows if key in before else [] for key in names})
    take_away(holds, rows)
    for key, hand in hands.items():
        # Asking again for the same rows is no work.
        unchanged = kind == "seat" and key in before and not set(hand).isdisjoint(before[key].rows)
        line = before[key].line if unchanged else len(state.history)
        holds[key] = Hold.starting(kind, names[key], hand, line)
        holds[key].seconds = before[key].seconds if key in before else []
    return hands


def take_away(holds: Mapping[str, Hold], rows: Collection[int]) -> None:
    gone = set(rows)
    for hold in holds.values():
        hold.rows = [row for row in hold.rows if row not in gone]


def is_all_held(state: State, lookahead: Lookahead, holds: Collection[Hold], budget: int | None) -> bool:
    if not any(hold.rows for hold in holds):
        return False
    learner = lookahead.learner(holds)
    return not (learner and _more(state, learner, 1, [], holds, set(), budget))


def _more(
    state: State,
    learner: Learner,
    count: int,
    hand: list[int],
    spared: Collection[Hold],
    barred: set[int],
    budget: int | None,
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
    asked = learner.ask(min(count + spare, state.settings.rows), out).tolist()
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
