"""What a statement says of answers that were "can't tell"."""

from tiebreak.phrases import counted
from tiebreak.study.settings import Progress


def skipped(progress: Progress, outcome: str) -> str:
    """The sentence on "can't tell" answers, or nothing if there are none."""
    answers = counted(progress.cant_tell, "answer was", "answers were")
    return f'{answers} "can\'t tell", {outcome}.' if progress.cant_tell else ""
