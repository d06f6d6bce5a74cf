"""A user's Python function, plain or async, as what runs the models."""

import asyncio
import inspect
import threading
from collections.abc import Awaitable, Callable, Mapping, Sequence
from functools import cache
from typing import Any

from tiebreak.callers.server import safe_error
from tiebreak.labels import SKIP
from tiebreak.phrases import quoted
from tiebreak.study.calling import Call, Caller, CallError, Keep, Reply, reply_from


class Function(Caller):
    kind = "function"

    def __init__(self, function: Callable[[Any, dict[str, Any]], Any], *, gives_labels: bool) -> None:
        self._function, self.gives_labels = function, gives_labels
        self.name = getattr(function, "__name__", "").replace("<lambda>", "") or "a function"

    def __call__(self, calls: Sequence[Call], keep: Keep) -> None:
        for call in calls:
            place = f"for model {quoted(call.model)} on item {quoted(call.item_id)}"
            try:
                answer = self._function(call.model, dict(call.fields))
                if inspect.isawaitable(answer):
                    answer = asyncio.run_coroutine_threadsafe(_awaited(answer), _event_loop()).result()
            except Exception as error:
                cause = safe_error(f"{type(error).__name__}: {error}")
                raise CallError(
                    f"{self.name} keeps failing {place}, with {cause}\nIf that item cannot be run, have it "
                    "return tiebreak.SKIP.",
                    may_pass=True,
                ) from error
            keep(call, self._reply(answer, place))

    def _reply(self, answer: Any, place: str) -> Reply:
        if answer is SKIP:
            return Reply(label=SKIP)
        name = "label" if self.gives_labels else "output"
        try:
            return reply_from(
                answer if isinstance(answer, Mapping) else {name: answer}, gives_labels=self.gives_labels
            )
        except CallError:
            wanted = "a grade" if self.gives_labels else "a text"
            raise CallError(
                f"{self.name} returned {quoted(safe_error(repr(answer)))} {place}. Have it return {wanted}, "
                f'or a dict with that as "{name}".'
            ) from None


async def _awaited(answer: Awaitable[Any]) -> Any:
    return await answer


_ONE_LOOP = threading.Lock()


def _event_loop() -> asyncio.AbstractEventLoop:
    """One for the whole program, as an async client stays tied to its first. A notebook's own is busy."""
    with _ONE_LOOP:
        return _started_loop()


@cache
def _started_loop() -> asyncio.AbstractEventLoop:
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, daemon=True).start()
    return loop
