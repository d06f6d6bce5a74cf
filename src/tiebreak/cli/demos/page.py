"""`tiebreak demo --label`: the newcomer reads the digits."""

import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from tiebreak.api.select import select
from tiebreak.cli.label import serve, unfinished
from tiebreak.cli.output import command, say

# Twice the plain demo's, which brings the work down to about a minute.
EPSILON = 0.02
_PIXELS = 220


def label_digits(
    predictions: dict[str, NDArray[Any]], images: NDArray[Any], *, port: int | None, no_browser: bool
) -> None:
    own_data = [
        "Next, on a file with one column of predictions per model:",
        command("select", "predictions.csv"),
        command("label", "predictions.tiebreak"),
    ]
    files = [f"{row}.png" for row in range(len(images))]
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as name:
        folder = Path(name)
        # No other rows are ever asked about.
        for row in np.flatnonzero(np.ptp(list(predictions.values()), axis=0)):
            _picture(images[row]).save(folder / files[row], compress_level=1)
        study = select(
            predictions, EPSILON, shown={"digit": files}, seed=0, path=folder / "Which digit is this.tiebreak"
        )
        say(
            f"Which of {len(predictions)} models reads {len(files):,} handwritten digits best? Press the "
            "digit that you see, or ? if you can't tell. It takes a few dozen answers, and keeps no file."
        )
        serve(study, lambda result: own_data, no_browser=no_browser, port=port, images=folder)
        result = study.result()
    say("", unfinished(study) if result.status == "running" else str(result), *own_data)


def _picture(ink: NDArray[Any]) -> Image.Image:
    """Eight pixels by eight are easier to read when smoothed, with the strokes a little thinner."""
    smooth = Image.fromarray(np.pad(ink / 16, 2).astype(np.float32)).resize(
        (_PIXELS, _PIXELS), Image.Resampling.BICUBIC
    )
    return Image.fromarray((255 - 235 * np.clip(np.asarray(smooth) * 1.4 - 0.35, 0, 1)).astype(np.uint8))
