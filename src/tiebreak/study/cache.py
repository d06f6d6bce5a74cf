"""Arrays that are slow to compute, kept in a file beside a study so that the study itself stays small."""

import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Arrays = Mapping[str, NDArray[Any]]


class Cache:
    """Whatever goes wrong with the file only costs time. `digest` names the study's input."""

    def __init__(self, study: Path, digest: str) -> None:
        self._study, self._digest = study.resolve(), digest
        self._path = self._study.with_name(f"{self._study.name}-cache")

    def read(self, recipe: str) -> Arrays | None:
        """The arrays, if they were made from the same input by the same recipe and their CRCs hold."""
        # A damaged archive can raise nearly anything.
        with suppress(Exception), self._path.open("rb") as file, np.load(file, allow_pickle=False) as kept:
            if kept["key"] == self._digest + recipe:
                return dict(kept)
        return None

    def write(self, recipe: str, arrays: Arrays) -> None:
        self.remove()
        try:
            # It holds words from the study's texts, so it is no more readable than the study.
            mode = self._study.stat().st_mode & 0o666
            with open(self._path, "xb", opener=lambda path, flags: os.open(path, flags, mode)) as file:
                entries: dict[str, Any] = {"key": self._digest + recipe, **arrays}
                np.savez(file, **entries)
        except FileExistsError:  # Another program is writing the same.
            pass
        except OSError:
            self.remove()

    def remove(self) -> None:
        with suppress(OSError):
            self._path.unlink()
