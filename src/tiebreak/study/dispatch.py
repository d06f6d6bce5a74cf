"""Making calls side by side, and again when they fail."""

import random
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any

from tiebreak.study.calling import Call, Caller, CallError, Keep
from tiebreak.study.meter import tell_user

FIRST_WAIT = 0.25
"""In seconds. Each is twice as long as the one before."""
_LONGEST_WAIT = 30.0
# With those waits, about three minutes. A caller that has never answered is likelier to be set up wrongly.
_TRIES, _TRIES_AT_FIRST = 13, 4
_NAME = "tiebreak call"


class Dispatcher:
    def __init__(self, at_once: int) -> None:
        self.at_once, self.retries = at_once, 0
        self._threads, self._lots = (ThreadPoolExecutor(size, _NAME) for size in (at_once, 1))
        self._ending = threading.Event()
        self._asked: set[Caller] = set()
        self._answered: set[Caller] = set()

    def submit(self, work: Callable[[], Any], *, is_lot: bool = False) -> Future[Any]:
        """Lots go one after another. With one call at a time, the work is done here, in the user's thread."""
        if self.at_once > 1:
            return (self._lots if is_lot else self._threads).submit(work)
        done: Future[Any] = Future()
        done.set_result(work())
        return done

    def call(self, caller: Caller, calls: Sequence[Call], keep: Keep) -> None:
        left, failures = {call.id: call for call in calls}, 0
        self._asked.add(caller)

        def kept(call: Call, reply: Any) -> None:
            nonlocal failures
            keep(call, reply)
            self._answered.add(caller)
            left.pop(call.id, None)
            failures = 0

        while left:
            if self._ending.is_set():
                raise CancelledError
            try:
                caller(list(left.values()), kept)
            except CallError as error:
                failures += 1
                if not error.may_pass or failures >= (
                    _TRIES if caller in self._answered else _TRIES_AT_FIRST
                ):
                    raise
                self.retries += 1
                wait = min(FIRST_WAIT * 2 ** (failures - 1), _LONGEST_WAIT)
                self._ending.wait(wait * random.uniform(0.75, 1.25))

    def end(self, *, interrupted: bool) -> None:
        """Start no more. Calls that are under way are paid for, so their replies are still waited for."""
        self._ending.set()
        if interrupted and calls_are_under_way():
            tell_user("Waiting for the calls that are already paid for. Ctrl-C again gives them up.")
        for caller in list(self._asked) if interrupted else ():
            caller.stop()
        for threads in (self._lots, self._threads):
            threads.shutdown(cancel_futures=True)


def calls_are_under_way() -> bool:
    """Python would wait for them before it exits."""
    return any(thread.name.startswith(_NAME) for thread in threading.enumerate())


@contextmanager
def dispatching(at_once: int) -> Iterator[Dispatcher]:
    dispatcher, interrupted = Dispatcher(at_once), False
    try:
        yield dispatcher
    except KeyboardInterrupt:
        interrupted = True
        raise
    finally:
        dispatcher.end(interrupted=interrupted)
