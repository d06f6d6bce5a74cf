"""Putting a claim together with its source of rows."""

from tiebreak import registry
from tiebreak.study.claim import Claim
from tiebreak.study.on_demand import RunSource
from tiebreak.study.settings import Data, Settings
from tiebreak.study.source import Source
from tiebreak.study.store import Store

EARLIER = "earlier"
"""The fact that a study has if an earlier release began it."""


def claim_for(settings: Settings, data: Data, earlier: object = None) -> Claim:
    kind = registry.find(settings.job, settings.options)
    source = registry.load(registry.ENGINE_SOURCE) if "source" in settings.options else Source
    source = RunSource if "runs" in settings.options else source
    if earlier is not None:
        kind, source = registry.load(registry.ADAPTED)(kind, source, earlier)
    return kind(settings, data, source(settings, data, kind.strata))


def stored_claim(store: Store) -> Claim:
    """Writes nothing. An older file is migrated in memory, and on disk with its first change."""
    with store.transaction():
        if store.is_older and store.migration is None:
            registry.load(registry.MIGRATE)(store)
        store.check_seals()
        return claim_for(store.settings(), store.data, store.fact(EARLIER))
