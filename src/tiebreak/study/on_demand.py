"""A source whose outputs come from models that are run only when the study asks."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import pyarrow as pa

from tiebreak import registry
from tiebreak.errors import TiebreakError
from tiebreak.labels import Name
from tiebreak.study.calling import Caller
from tiebreak.study.source import Source

_HOW_TO_GIVE = {
    "function": "In Python, open it with tiebreak.load(path, source=models), where models is from on_demand.",
    "program": "Give that command again, as --source.",
    "inspect": "Give that task again, as --source.",
}


class OnDemand(NamedTuple):
    """Models that are yet to be run on some items. A job takes them in place of a table of outputs."""

    items: pa.Table
    models: Sequence[Name]
    caller: Caller

    def __repr__(self) -> str:
        return f"<{len(self.models):,} models on demand, for {len(self.items):,} items>"


class RunSource(Source):
    """A study file never keeps code or a command. Chat models and their prompts it keeps whole."""

    _chat: Caller | None = None

    def runner(self, given: Caller | None) -> Caller:
        runs = self.options["runs"]
        if given is None and runs["kind"] != "chat":
            raise TiebreakError(
                f"The study needs more runs by {runs['name']}, which its file does not keep. "
                + _HOW_TO_GIVE[runs["kind"]]
            )
        self._chat = given or self._chat or registry.load(registry.CHAT)(**runs["recipe"])
        return self._chat

    def opened(self, table: Any) -> Caller:
        runs, caller = self.options["runs"], table.caller if isinstance(table, OnDemand) else table
        if not isinstance(caller, Caller):
            raise TiebreakError(f"This study runs its models by {runs['name']}. {_HOW_TO_GIVE['function']}")
        same_models = not isinstance(table, OnDemand) or set(self.options["models"]) <= set(table.models)
        if not same_models or (caller.gives_labels, caller.recipe) != (runs["gives_labels"], runs["recipe"]):
            raise TiebreakError(
                f"This study runs its models by {runs['name']}, and these are other models, or are run in "
                "another way. Give the same, or start another study."
            )
        return caller

    def check_against(self, keys: Sequence[str], table: Any) -> None:
        raise TiebreakError(
            "This study holds all of its items, so there is no source to check. Leave that out."
        )
