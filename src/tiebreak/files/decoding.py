"""A file's bytes as text."""

import codecs
import gzip
import io
import re
from pathlib import Path
from typing import TextIO

import chardet

from tiebreak.errors import TiebreakError
from tiebreak.limits import MAX_UNPACKED_BYTES, check_unpacked
from tiebreak.phrases import quoted

_GZIP_START = b"\x1f\x8b"
_OPTION = "--encoding (in Python, encoding=)"


def open_text(path: Path, encoding: str | None) -> tuple[TextIO, list[str]]:
    """The text, and a note on its encoding if that was guessed and is not UTF-8."""
    content = _unpacked(path)
    # A byte order mark names the encoding as the option does, so a bad byte after it is damage.
    named = encoding or ("utf-8" if content.startswith(codecs.BOM_UTF8) else None)
    used = named or _guess(content)
    if used is None:
        raise TiebreakError(
            f"{path} is not text. Save it as CSV in UTF-8, or as JSON Lines, Parquet or xlsx. "
            f"If it is text, name its encoding with {_OPTION}."
        )
    try:
        text = content.decode(used)
    except LookupError:
        raise TiebreakError(f"{quoted(used)} is not an encoding. Try utf-8, cp1252 or shift_jis.") from None
    except UnicodeDecodeError as error:
        line = content[: error.start].decode(used, "replace").count("\n") + 1
        raise TiebreakError(
            f"{path}, line {line}: the byte 0x{content[error.start]:02X} is not {used} text. "
            f"Retype that character, or name the file's encoding with {_OPTION}."
        ) from None
    notes = []
    if not named and used not in ("ascii", "utf-8"):
        # A few words may fit several encodings, so the user is shown some to judge by.
        found = re.search(r"[^\0-\x7f]\w{0,12}", text)
        sample = f", which gives {quoted(found[0])}" if found else ""
        notes.append(f"Read {path} as {used}{sample}. If that is wrong, name its encoding with {_OPTION}.")
    return io.TextIOWrapper(io.BytesIO(text.encode()), "utf-8-sig", newline=""), notes


def _guess(content: bytes) -> str | None:
    return chardet.detect(
        content,
        encoding_era=chardet.EncodingEra.MODERN_WEB,
        max_bytes=len(content) + 1,
        prefer_superset=False,
        compat_names=False,
    )["encoding"]


def _unpacked(path: Path) -> bytes:
    content = path.read_bytes()
    if content.startswith(_GZIP_START):
        with gzip.open(io.BytesIO(content)) as file:
            check_unpacked(path, file.seek(MAX_UNPACKED_BYTES + 1))  # measures it without holding it
        return gzip.decompress(content)
    return content
