"""The images that rows name, from the one folder that the user allowed."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import IO

from tiebreak.phrases import counted, quoted

MEDIA_TYPES = {
    ".avif": "image/avif",
    ".bmp": "image/bmp",
    ".gif": "image/gif",
    ".jpeg": "image/jpeg",
    ".jpg": "image/jpeg",
    ".png": "image/png",
    ".webp": "image/webp",
}
_ENDINGS = "|".join(map(re.escape, [*MEDIA_TYPES, ".heic", ".svg", ".tif", ".tiff"]))
_PATH = re.compile(rf"(?!\w+://).+({_ENDINGS})", re.IGNORECASE)


class Pictures:
    """A study's cells, as far as they name pictures. A cell goes by its place: the id, then the columns."""

    def __init__(self, folder: Path | None, sample: Sequence[Sequence[str]]) -> None:
        """`sample` has the cells of some rows."""
        self._folder = folder
        self._named: dict[int, list[str]] = {}
        for place, column in enumerate(zip(*sample, strict=True)):
            paths = [cell for cell in column if _PATH.fullmatch(cell.strip())]
            # One sentence that ends in a file's name does not make a column of pictures.
            if 2 * len(paths) > sum(map(bool, column)):
                self._named[place] = paths

    def file(self, cell: str) -> Path | None:
        """The image that `cell` names, if it lies inside the folder once links are followed."""
        if self._folder is None:
            return None
        try:
            folder = self._folder.resolve()
            named = folder / cell.strip().replace("\\", "/")
            # Checked before the disk is touched too, since on Windows a path can name another machine.
            if not named.is_relative_to(folder):
                return None
            file = named.resolve()
            found = file.suffix.lower() in MEDIA_TYPES and file.is_relative_to(folder) and file.is_file()
        except (OSError, ValueError, RuntimeError):
            return None
        return file if found else None

    def stands_for_one(self, place: int, cell: str) -> bool:
        """Whether the cell names a picture, be its file there or not."""
        return self._folder is not None and place in self._named and bool(_PATH.fullmatch(cell.strip()))

    def fault(self, cell: str) -> str:
        """Why it cannot be shown, without its name. Empty if nothing is wrong with the file."""
        if (suffix := Path(cell.strip()).suffix.lower()) not in MEDIA_TYPES:
            return f"{suffix} files are not shown. Convert it to PNG or JPEG."
        if (file := self.file(cell)) is None:
            return "Its file is not in the folder given to --images."
        try:
            with file.open("rb") as content:
                if not content.peek(1):
                    return "Its file is empty."
                return "" if _decodes(content) else "Its file is damaged, or is not a picture."
        except OSError as error:
            return f"Its file cannot be read: {error.strerror}."

    def warning(self) -> str:
        """For whoever starts the page."""
        cells = [cell for paths in self._named.values() for cell in paths]
        if self._folder is None:
            return f"To see pictures such as {quoted(cells[0])}, add --images FOLDER." if cells else ""
        if not cells:
            return "Warning: --images may show nothing, as neither the ids nor a shown column name pictures."
        if not (absent := [cell for cell in cells if not self.file(cell)]):
            return ""
        return (
            f"Warning: {len(absent):,} of the {counted(len(cells), 'picture')} looked for cannot be shown, "
            f"such as {self._folder / absent[0].strip()}. {self.fault(absent[0])}"
        )


def _decodes(content: IO[bytes]) -> bool:
    from PIL import Image

    try:
        Image.open(content).load()
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError):
        return False
    return True
