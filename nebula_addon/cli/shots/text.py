"""Parse a shot file's bytes into TOML tables, and find the line of each key."""

import json
import re
import tomllib
import unicodedata
from pathlib import Path
from typing import Any

from ...core.errors import NebulaError
from .. import limits

_LINE_END = re.compile(r"\r\n?|\n")
_PATH = re.compile(
    r"""(\b(?:file|character|planet|preview)"?\s*=\s*")([^"\n]*\.\w+\s*)(?=")""", re.I
)
_ESCAPE = re.compile(r"\\\\|\\u[0-9a-fA-F]{4}")
_SHOT = re.compile(r"""\s*\[\[\s*["']?shot["']?\s*\]\]""", re.I)
_DEFAULTS = re.compile(r"""\s*\[\s*["']?defaults\b""", re.I)

# The shot of this index, "defaults", or None for the top of the file.
Section = int | str | None


class ShotText:
    def __init__(self, path: Path) -> None:
        self._path = path
        text = _LINE_END.sub("\n", _decode(path))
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
        match = re.fullmatch(r"(.*) \(at line (\d+), column (\d+)\)", message, re.DOTALL)
        cause, row = (match[1], int(match[2])) if match else (message, len(self._lines))
        line = self._lines[row - 1].strip()[:100]
        stray = self._lines[row - 1][int(match[3]) - 1 :][:1] if match else ""
        if stray != "\t" and not stray.isprintable():
            name = "Ctrl-Z" if stray == "\x1a" else unicodedata.name(stray, "control code").lower()
            cause = f"it has an invisible {name} (U+{ord(stray):04X}); delete it, or type a space"
        elif re.search(r"=\s*[-+]?\d+,\d", line):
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
        return data.decode(json.detect_encoding(data))
    except OSError as error:
        raise NebulaError(f'"{path}" cannot be read: {error.strerror}') from error
    except UnicodeDecodeError as error:
        row = len(_LINE_END.split(error.object[: error.start].decode(error.encoding)))
        raise NebulaError(f"{path}, line {row}: this is not Unicode", "save it as UTF-8") from error


def _keep_backslashes(match: re.Match[str]) -> str:
    r"""To TOML, a pasted "rigs\new.glb" has a line break in it."""
    is_pasted = "\\" in _ESCAPE.sub("", match[2])
    return match[1] + (match[2].replace("\\", "/") if is_pasted else match[2])
