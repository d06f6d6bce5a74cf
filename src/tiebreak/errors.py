"""The errors and warnings that users are meant to read."""

from typing import Any

from tiebreak.phrases import without_passwords


class TiebreakError(ValueError):
    """Bad input. The message gives the cause, the place and what to try; nothing was changed."""

    def __init__(self, message: str = "") -> None:
        super().__init__(without_passwords(message))  # any argument may be an address in the wrong place


class StudyFileError(TiebreakError):
    """A study file could not be created, opened or written."""


class UnknownTestError(StudyFileError):
    """A study's evidence is weighed by a test that this release does not have."""


class VerificationError(TiebreakError):
    """A study's stored claim does not follow, or its file cannot support any. The message says why."""


class SourceError(TiebreakError):
    """A table in a database engine could not be read."""


class ChangedSourceError(SourceError):
    """A table is not the one that a study began with."""


class IdError(TiebreakError):
    """An id is empty or repeated."""


class AnswerError(TiebreakError):
    """One answer of a batch was refused, and so the whole batch was.

    The parts are kept apart, so that a file can name its line and an oracle can give advice of its own.
    """

    def __init__(
        self, fault: str, index: int = 0, *, advice: str = "", row_name: str = "", row_id: str | None = None
    ) -> None:
        super().__init__(" ".join(filter(None, (row_name and f"{row_name}:", fault, advice))))
        self.fault, self.advice, self.row_id = fault, advice, row_id
        self.index = index
        """The answer's place in the batch."""


class ClashError(AnswerError):
    """An answer differs from another for the same row."""


class TiebreakWarning(UserWarning):
    """Input that is allowed, but is probably a slip. `remedy` gives arguments that would mend it."""

    def __init__(self, text: str, **remedy: list[Any]) -> None:
        text = without_passwords(text)
        super().__init__(" ".join([text, *(f"{name}={values!r}" for name, values in remedy.items())]))
        self.text, self.remedy = text, remedy


class ExistingStudyError(StudyFileError):
    """There is a file where a new study was to go."""
