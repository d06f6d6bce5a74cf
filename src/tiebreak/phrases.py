"""Numbers and lists as they read in a sentence."""

import re
from collections.abc import Sequence
from decimal import ROUND_CEILING, Context, Decimal

_LONGEST_ADDRESS, _LONGEST_NAME = 10_000, 60


def counted(count: int, noun: str, plural: str | None = None) -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def decimal(value: float) -> str:
    """Without an exponent, and without the noise in a float's last digits."""
    return f"{Decimal(f'{value:.12g}'):f}"


def percent(share: float) -> str:
    return f"{decimal(share * 100)}%"


def sureness(risk: float) -> str:
    """The confidence that goes with a risk. However small the risk, it never reads as 100%."""
    return percent(1 - max(risk, 1e-12))


def listed(items: Sequence[str], most: int = 12) -> str:
    more = f" and {len(items) - most:,} more" if len(items) > most else ""
    return ", ".join(items[:most]) + more


def sentences(*parts: str) -> str:
    """Those that are not empty, as one text."""
    return " ".join(filter(None, parts))


def capitalised(text: str) -> str:
    """Unlike `str.capitalize`, it leaves a name such as F1 as it is."""
    return text[:1].upper() + text[1:]


def short_name(name: object) -> str:
    """On one line, for a table or a card."""
    return " ".join(str(name).split())[:_LONGEST_NAME]


def aligned(table: Sequence[Sequence[str]]) -> list[str]:
    """Indented lines of text, with the first column set left and the others right."""
    first, *others = (max(map(len, column)) for column in zip(*table, strict=True))
    lines = ([cells[0].ljust(first), *map(str.rjust, cells[1:], others)] for cells in table)
    return [f"  {'   '.join(cells)}".rstrip() for cells in lines]


def quoted(value: object, most: int = 60) -> str:
    """A user's value, short enough for a message."""
    if isinstance(value, str):
        # Before it is shortened, since half an address cannot be recognised.
        value = without_passwords(value[:_LONGEST_ADDRESS])
        value = value[:most] + "…" if len(value) > most else value
    return repr(value)


def rounded(value: float, digits: int, rounding: str = ROUND_CEILING) -> float:
    """To so many significant digits, by default upwards."""
    return float(Context(digits, rounding).create_decimal(decimal(value))) + 0.0


# In each, the first group comes just before the password. A model called vendor:name@version fits none.
_PASSWORDS = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        # People paste these unescaped, so they run to the last @. A Path keeps only one of the slashes.
        r"((?<!http)(?<!https)://?[^\s:/]*:)(?!/).+(?=@\S)",
        r"(https?://?[^\s:/]*:)[^\s/]+(?=@\S)",
        r"((?<![\w.-])[\w.-]+:)[^\s/]{1,200}(?<!:)(?=@(?:localhost|\d+(?:\.\d+){3}|(?!\d+/)[\w.-]+(?::\d{4,5}\b|/)))",
        r"""((?:password|passwd|; *pwd) *= *)(?!\*\*\*)(?=\S)(?:\\?'.*'|".*"|\{.*\})?(?:\\ |\S)*""",
    )
]


def without_passwords(text: str) -> str:
    """Any text, with *** for the password of each server's address in it."""
    for pattern in _PASSWORDS:
        text = pattern.sub(r"\1***", text)
    return text


def masked(address: str) -> str:
    """The same for what was meant as a place, where anything between a colon and an @ is suspect."""
    return re.sub(r"(?<=:)(?!/)\S*(?=@)", "***", without_passwords(address))
