"""Recomputing a study's stored claim from its data, seed and labels."""

import math
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from tiebreak.errors import ChangedSourceError, TiebreakError, UnknownTestError, VerificationError
from tiebreak.limits import between, whole_number
from tiebreak.phrases import counted, quoted
from tiebreak.study.assembly import stored_claim
from tiebreak.study.claim import Claim
from tiebreak.study.record import Record
from tiebreak.study.result import Result
from tiebreak.study.settings import Settings
from tiebreak.study.store import Store

# A claim need not have the fields that a later release adds to a result, but it must have these.
_COMMON_FIELDS = ("job", "status", "certified", "labels_used", "rows", "delta", "seed")


@dataclass(frozen=True)
class Verification:
    """What a check of a study found. It is true only if there is a certificate, and that follows."""

    record: Record = field(repr=False)
    result: Result
    """Recomputed from every label."""
    claimed: Result | None
    """The stored claim as recomputed, from the labels of its day. None if there is none to check."""
    matches_source: bool = False
    """Whether the table that the study reads was given too, and found to be as the study says."""

    def __bool__(self) -> bool:
        return self.claimed is not None

    @property
    def input_digest(self) -> str:
        return self.record.store.digest()

    @property
    def record_digest(self) -> str:
        return self.record.digest()

    def __str__(self) -> str:
        record, claimed, now = self.record, self.claimed, self.result.sentences
        if self.result.status == "failed":
            lines = ["Recomputed the failure: it follows from the study's data, seed and labels.", *now]
        elif claimed is None:
            place = record.store.path or "this study"
            lines = [f"There is no certificate to check in {place}. Its labels give:", *now]
        else:
            lines = ["Verified: the stored claim follows from the study's data, seed and labels."]
            lines += claimed.sentences
            if later := record.labels_used - claimed.labels_used:
                lines += [f"With the {counted(later, 'label')} given since:", *now]
        if self.matches_source:
            lines.append("The source gives the same counts, and the same first rows of the shuffle.")
        elif record.claim.source.on_trust:
            lines.append(
                f"{record.claim.source.on_trust} To check them, give the table as --source "
                "(in Python, source=)."
            )
        facts = {
            "Test": record.claim.test,
            "Seed": record.settings.seed,
            "Input digest": self.input_digest,
            "Record digest": self.record_digest,
        }
        return "\n".join([*lines, *(f"  {name:<15}{value}" for name, value in facts.items())])


def verify(store: Store, source: Any = None) -> Verification:
    """Raises VerificationError, or UnknownTestError where this release cannot judge. Writes nothing."""
    verified = _from_file(store)
    if source is None:
        return verified
    try:
        claim = verified.record.claim
        claim.source.check_against(claim.keys, claim.source.opened(source))
    except ChangedSourceError as error:
        raise VerificationError(str(error)) from None
    return replace(verified, matches_source=True)


def _from_file(store: Store) -> Verification:
    try:
        # One transaction, so that a labeller at work cannot change the file between two checks.
        with store.transaction():
            record = Record(store, stored_claim(store))
            for name in store.checksums("data"):
                store.data[name]
        _check_settings(record)
        _check_known(record)
        record.claim.check(record)
        record.claim.source.check(record.claim.keys, record)
        if record.certificate is None:
            result = record.result_after(len(record.history), record.notes)
            # Today's test may finish an older study at once. That is stored only with the file's next change.
            return Verification(record, result, result if result.certified and store.is_older else None)
        return _check_certificate(record)
    except UnknownTestError:
        raise
    except TiebreakError as error:
        raise VerificationError(str(error)) from None
    except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError) as error:
        raise VerificationError(f"The study's entries do not fit together ({error!r}).") from None


def _check_settings(record: Record) -> None:
    """The proofs hold only for settings that a new study would accept."""
    between("The stored delta", record.settings.delta, 0, 1)
    whole_number("The stored seed", record.settings.seed)
    record.claim.checked_target(
        "The stored target", between("The stored target", record.settings.target, -math.inf)
    )


def _check_known(record: Record) -> None:
    data, first = record.store.data, record.history[: len(record.known)]
    codes = record.space.codes([answer.label for answer in first if answer.label is not None])
    same_rows = [answer.row for answer in first] == data["known_rows"].tolist()
    if not (same_rows and np.array_equal(codes, data["known_codes"], equal_nan=True)):
        raise VerificationError("The history does not begin with the labels that were known at the start.")


def _check_certificate(record: Record) -> Verification:
    certificate, claim = record.certificate, record.claim
    required = (*_COMMON_FIELDS, claim.target_field, claim.bound_field, *claim.certificate_fields)
    if missing := [name for name in required if not isinstance(certificate, dict) or name not in certificate]:
        raise VerificationError(f"The stored claim lacks {', '.join(missing)}.")
    _compare(certificate, _as_set(record.settings, claim), "the study's settings have")

    lines = _lines_at_certificate(record)
    classes = claim.classes_at(certificate, record.settings.classes or ())
    refusals = []
    for hint in claim.hints(certificate, record.notes):
        claimed = record.result_after(lines, hint, classes)
        try:
            _check_result(certificate, claimed, claim)
        except VerificationError as refusal:
            refusals.append(refusal)
            continue
        is_current = lines == len(record.history) and classes is None
        result = claimed if is_current else record.result_after(len(record.history), hint)
        if not result.certified:
            raise VerificationError(
                f"The claim no longer follows from all the labels, which give: {result.statement}"
            )
        return Verification(record, result, claimed)
    raise refusals[0]


def _as_set(settings: Settings, claim: Claim) -> dict[str, Any]:
    fields = {name: getattr(settings, name) for name in ("job", "rows", "delta", "seed")}
    chosen = {name: settings.options[name] for name in claim.certificate_fields if name in settings.options}
    return fields | chosen | {claim.target_field: settings.target}


def _lines_at_certificate(record: Record) -> int:
    """A correction clears the claim, so each later line of the history labelled one more row."""
    used = whole_number("The claim's labels_used", record.certificate["labels_used"])
    if used > record.labels_used:
        raise VerificationError(
            f"The claim rests on {counted(used, 'label')}; the study has {record.labels_used:,}."
        )
    lines = len(record.history) - (record.labels_used - used)
    earlier = {answer.row: answer.label for answer in record.history[:lines]}
    later = record.history[lines:]
    new_rows = {row for row, label, *_ in later if label is not None and earlier.get(row) is None}
    if len(new_rows) != len(later):
        raise VerificationError(
            "A label was corrected or withdrawn after the claim was made, which voids it."
        )
    return lines


def _check_result(certificate: dict[str, Any], result: Result, claim: Claim) -> None:
    if not result.certified:
        raise VerificationError(f"The stored labels do not prove the claim. They give: {result.statement}")
    recomputed = result.certificate()
    if not certificate.keys() <= recomputed.keys():  # the advice is slow to work out, and seldom stored
        recomputed = result.to_dict()
    # A bound that is looser than the proved one is still true.
    if recomputed[claim.bound_field] <= certificate[claim.bound_field] <= recomputed[claim.target_field]:
        recomputed[claim.bound_field] = certificate[claim.bound_field]
    if unknown := sorted(certificate.keys() - recomputed.keys()):
        raise VerificationError(f"The claim has {quoted(unknown[0])}, which this release cannot recompute.")
    _compare(certificate, recomputed, "the labels give")


def _without_zeros(value: Any) -> Any:
    """Counts say the same whether or not they list what has none."""
    return {name: count for name, count in value.items() if count != 0} if isinstance(value, dict) else value


def _compare(certificate: dict[str, Any], expected: dict[str, Any], source: str) -> None:
    for name, value in expected.items():
        if _without_zeros(certificate.get(name, value)) != _without_zeros(value):
            raise VerificationError(
                f"The claim has {name} {quoted(certificate[name], 400)}, but {source} {quoted(value, 400)}."
            )
