"""What is refused at once. Each is far above real use, and guards against a slip of the hand."""

from pathlib import Path

from ..core.errors import NebulaError

SHOTS = 100_000
SHOT_FILE_BYTES = 32 * 2**20
INPUT_BYTES = 32 * 2**30
WALK_FRAMES = 100_000
POSES = 50_000_000  # frames times actors, where each bone or part of a walker counts as one


def check_file(path: Path, most_bytes: int = INPUT_BYTES) -> None:
    try:
        if not path.is_file():
            problem = "is not a file" if path.exists() else "does not exist"
            raise NebulaError(f'"{path}" {problem}', "check the path")
        size = path.stat().st_size
    except OSError as error:
        raise NebulaError(f'"{path}" cannot be read: {error.strerror}') from error
    if size > most_bytes:
        raise NebulaError(f'"{path}" is over the limit of {most_bytes >> 20:,} MiB', "split it up")
