"""A cut as a SQL condition."""

import math
from decimal import Decimal

from tiebreak.errors import TiebreakError
from tiebreak.phrases import listed, quoted

_SINGLE_PRECISION_DIGITS = 7


def condition(column: str | None, cut_text: str, dialect: str | None) -> str:
    from sqlglot import Dialect, Dialects, exp

    known = sorted(each.value for each in Dialects if each.value)
    if dialect is not None and str(dialect).lower() not in known:
        raise TiebreakError(
            f"{quoted(dialect)} is not a SQL dialect. Give one of {listed(known, len(known))}."
        )
    writer = Dialect.get_or_raise(dialect and dialect.lower())
    if math.isinf(cut := float(cut_text)):
        return "1 = 1" if cut < 0 else "1 = 0"  # not every engine has TRUE and FALSE
    if not isinstance(column, str) or not column:
        raise TiebreakError(
            "The condition needs the name of the scores' column. Give it with --column (in Python, column=)."
        )
    name = exp.Column(this=exp.Identifier(this=column, quoted=True))
    return writer.generate(
        exp.GTE(this=name, expression=exp.Literal(this=_number(cut_text), is_string=False))
    )


def _number(text: str) -> str:
    """An engine may round a long decimal badly and lose the rows at the cut, so that is made a double."""
    is_long = len(Decimal(text).as_tuple().digits) > _SINGLE_PRECISION_DIGITS
    return f"{text}e0" if is_long and "e" not in text else text
