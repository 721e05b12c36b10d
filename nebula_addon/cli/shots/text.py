"""From a shot file's bytes, as any editor saves them, to TOML tables and their lines."""

import codecs
import re
import tomllib
from pathlib import Path
from typing import Any

from ...core.errors import NebulaError
from .. import limits

_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
_PATH = re.compile(
    r"""(\b(?:file|character|planet|preview)"?\s*=\s*")([^"\n]*\.\w+\s*)(?=")""", re.I
)
_ESCAPE = re.compile(r"\\\\|\\u[0-9a-fA-F]{4}")
# Web pages give no-break spaces: before a key, and between it and its value.
_PASTED_SPACES = re.compile(r"^[ \t\xa0]*(?:[\w.-]+[ \t\xa0]*=[ \t\xa0]*)?", re.MULTILINE)
_SHOT = re.compile(r"""\s*\[\[\s*["']?shot["']?\s*\]\]""", re.I)
_DEFAULTS = re.compile(r"""\s*\[\s*["']?defaults\b""", re.I)

# The shot of this index, "defaults", or None for the top of the file.
Section = int | str | None


class ShotText:
    def __init__(self, path: Path) -> None:
        self._path = path
        text = re.sub(r"\r\n?", "\n", _decode(path))
        text = _PASTED_SPACES.sub(lambda match: match[0].replace("\xa0", " "), text)
        self._lines = text.split("\n")
        self._shots = [row for row, line in enumerate(self._lines) if _SHOT.match(line)]
        try:
            self.tables: dict[str, Any] = tomllib.loads(_PATH.sub(_keep_backslashes, text))
        except (ValueError, RecursionError) as error:
            raise self._syntax_error(str(error)) from error

    def place(self, section: Section, *keys: str) -> str:
        """The file and line of the last of these nested keys that has a line of its own."""
        start, end = 0, len(self._lines)
        if isinstance(section, int):
            if section >= len(self._shots):
                return f"{self._path}, shot {section + 1}"
            start, end = [*self._shots[section : section + 2], end][:2]
        elif section:
            start = next((r for r, line in enumerate(self._lines) if _DEFAULTS.match(line)), 0)
        for key in keys:
            pattern = re.compile(rf"""[\s\["']*(\w+\.)?{re.escape(key)}["']?\s*[=.\]]""", re.I)
            start = next((r for r in range(start, end) if pattern.match(self._lines[r])), start)
        return f"{self._path}, line {start + 1}"

    def _syntax_error(self, message: str) -> NebulaError:
        match = re.fullmatch(r"(.*) \(at line (\d+), column \d+\)", message, re.DOTALL)
        cause, row = (match[1], int(match[2])) if match else (message, len(self._lines))
        line = self._lines[row - 1].strip()[:100]
        if re.search(r"=\s*[-+]?\d+,\d", line):
            cause = "a number has a comma; write a decimal point and no other separator"
        elif re.search(r"=\s*[\u2018\u2019\u201c\u201d\u201e]", line):
            cause = "these quotes are curly; type straight ones"
        elif re.search(r"=\s*([\d.]+\s*[a-z:]|[a-z])", line, re.I) and "overwrite" not in cause:
            cause = "text, or a number with a unit, needs quotes; true and false are lower case"
        return NebulaError(f"{self._path}, line {row}: {cause}" + (f" ({line})" if line else ""))


def _decode(path: Path) -> str:
    limits.check_file(path, limits.SHOT_FILE_BYTES)
    try:
        data = path.read_bytes()
    except OSError as error:
        raise NebulaError(f'"{path}" cannot be read: {error.strerror}') from error
    encoding = next((name for mark, name in _MARKS.items() if data.startswith(mark)), "utf-8")
    if encoding == "utf-8" and 0 in data[:2]:
        encoding = "utf-16-le" if data[0] else "utf-16-be"
    try:
        return data.decode(encoding).lstrip("\ufeff").rstrip("\x1a")
    except UnicodeDecodeError as error:
        row = data[: error.start].count(b"\n") + 1
        raise NebulaError(f"{path}, line {row}: this is not Unicode", "save it as UTF-8") from error


def _keep_backslashes(match: re.Match[str]) -> str:
    r"""To TOML, a pasted "rigs\new.glb" has a line break in it."""
    is_pasted = "\\" in _ESCAPE.sub("", match[2])
    return match[1] + (match[2].replace("\\", "/") if is_pasted else match[2])
