"""Which of a table's rows are evidence about new rows. docs/proofs/new-rows.md says why."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from tiebreak.arrays import Rows
from tiebreak.stats.draws import Clusters
from tiebreak.stats.order import Order

SCOPES = ("pool", "population")
NO_ROWS: Rows = np.empty(0, dtype=np.int64)


def first_scope(options: Mapping[str, Any]) -> str:
    """The one that a study began in, which fixed how its rows are fetched and drawn."""
    return options.get("first_scope", options["scope"])


def in_scope(options: Mapping[str, Any], scope: str) -> dict[str, Any]:
    return {**options, "scope": scope, "first_scope": first_scope(options)}


@dataclass(frozen=True)
class FairRows:
    """Rows are items of the table, among those at hand."""

    clusters: Clusters
    seen: Rows
    """Those that an earlier study read, so that a model may have been tuned on them. They are left out."""
    doubted: Rows
    """The others whose labels were known beforehand. A claim must hold both with and without them."""
    spent: bool
    """Whether no row is left that is sure to be a fair draw."""
    untuned: bool = False
    """Whether the user has declared that no model was tuned on the earlier labels."""

    @classmethod
    def leaving_out(cls, clusters: Clusters, seen: Rows, known: Rows, *, spent: bool) -> "FairRows":
        """What tunes a model to one row of a cluster may tune it to the others."""
        if (of_item := clusters.of_item) is not None and len(seen):
            seen = np.flatnonzero(np.isin(of_item, of_item[seen]))
        doubted = np.setdiff1d(known, seen)
        return cls(clusters, seen, doubted, spent or (clusters.largest > 1 and len(doubted) > 0))

    @property
    def is_clustered(self) -> bool:
        return self.clusters.largest > 1

    @property
    def is_whole(self) -> bool:
        """Whether every row counts."""
        return not (self.spent or len(self.seen) or len(self.doubted))

    def of(self, order: Order) -> Order:
        """For reading the rows as independent draws."""
        return order.emptied() if self.spent else replace(order.without(self.seen), doubted=self.doubted)
