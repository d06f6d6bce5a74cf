"""A file's bytes as text."""

import codecs
import gzip
import io
import re
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import IO, TextIO

import chardet

from tiebreak.data.files.shelf import CellShelf
from tiebreak.errors import TiebreakError
from tiebreak.limits import MAX_UNPACKED_BYTES, check_unpacked
from tiebreak.phrases import quoted

_GZIP_START = b"\x1f\x8b"
_OPTION = "--encoding (in Python, encoding=)"
_BLOCK_BYTES = 1 << 16
_SAMPLE_BYTES = 1 << 22


def open_text(path: Path, encoding: str | None, shelf: CellShelf) -> tuple[TextIO, list[str]]:
    """The text, and a note on its encoding if that was guessed and is not UTF-8."""
    with path.open("rb") as file:
        content = _unpacked(path, file if file.seekable() else shelf.file(_blocks(file)), shelf)
        sample = _sample(content) if shelf.on_disk else content.read()
        # A byte order mark names the encoding as the option does, so a bad byte after it is damage.
        named = encoding or ("utf-8" if sample.startswith(codecs.BOM_UTF8) else None)
        used = named or _guess(sample)
        if used is None:
            raise TiebreakError(
                f"{path} is not text. Save it as CSV in UTF-8, or as JSON Lines, Parquet or xlsx. "
                f"If it is text, name its encoding with {_OPTION}."
            )
        decoded = shelf.file(text.encode() for text in _decoded(path, content, used))
    notes = []
    if not named and used not in ("ascii", "utf-8"):
        # A few words may fit several encodings, so the user is shown some to judge by.
        found = re.search(r"[^\0-\x7f]\w{0,12}", sample.decode(used, "replace"))
        example = f", which gives {quoted(found[0])}" if found else ""
        notes.append(f"Read {path} as {used}{example}. If that is wrong, name its encoding with {_OPTION}.")
    return io.TextIOWrapper(decoded, "utf-8-sig", newline=""), notes


def _decoded(path: Path, content: IO[bytes], encoding: str) -> Iterator[str]:
    try:
        "".encode(encoding)
    except LookupError:
        raise TiebreakError(
            f"{quoted(encoding)} is not an encoding. Try utf-8, cp1252 or shift_jis."
        ) from None
    content.seek(0)
    codec = codecs.lookup(encoding).name
    # Unlike bytes.decode, a decoder insists on a byte order mark.
    if codec in ("utf-16", "utf-32") and not content.read(4).lstrip(b"\0").startswith(
        (b"\xff\xfe", b"\xfe\xff")
    ):
        codec += f"-{sys.byteorder[0]}e"
    content.seek(0)
    decoder, line, block = codecs.getincrementaldecoder(codec)(), 1, b"more"
    while block:
        state, block = decoder.getstate(), content.read(_BLOCK_BYTES)
        try:
            text = decoder.decode(block, final=not block)
        except UnicodeDecodeError as error:
            decoder.setstate(state)
            line += decoder.decode(block[: error.start - len(error.object)]).count("\n")
            raise TiebreakError(
                f"{path}, line {line}: the byte 0x{error.object[error.start]:02X} is not {encoding} text. "
                f"Retype that character, or name the file's encoding with {_OPTION}."
            ) from None
        line += text.count("\n")
        yield text


def _guess(content: bytes) -> str | None:
    return chardet.detect(
        content,
        encoding_era=chardet.EncodingEra.MODERN_WEB,
        max_bytes=len(content) + 1,
        prefer_superset=False,
        compat_names=False,
    )["encoding"]


def _sample(content: IO[bytes]) -> bytes:
    """The start of a file, and as much again of the later stretches that are not plain ASCII."""
    sample = bytearray(_whole_characters(content, _SAMPLE_BYTES))
    while len(sample) < 2 * _SAMPLE_BYTES and (block := _whole_characters(content, _BLOCK_BYTES)):
        if not block.isascii():
            sample += block
    return bytes(sample)


def _whole_characters(content: IO[bytes], size: int) -> bytes:
    """Reads on, in steps that suit UTF-32, to a space or the like, which is never half of a character."""
    block = bytearray(content.read(size))
    while block[-1:] >= b"0" and len(block) < 2 * size and (more := content.read(4)):
        block += more
    return bytes(block)


def _blocks(file: IO[bytes] | gzip.GzipFile) -> Iterator[bytes]:
    return iter(partial(file.read, _BLOCK_BYTES), b"")


def _unpacked(path: Path, content: IO[bytes], shelf: CellShelf) -> IO[bytes]:
    is_packed = content.read(len(_GZIP_START)) == _GZIP_START
    content.seek(0)
    if not is_packed:
        return content
    with gzip.open(content) as file:
        check_unpacked(path, file.seek(MAX_UNPACKED_BYTES + 1))  # measures it without holding it
        file.seek(0)
        return shelf.file(_blocks(file))
