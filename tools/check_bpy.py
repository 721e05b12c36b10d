"""Check that Blender starts. If a system library is missing, name it and the cure."""

import os
import sys
from pathlib import Path


def main() -> None:
    try:
        import bpy
    except ImportError as error:
        packages = " ".join(Path(__file__).with_name("system-packages.txt").read_text().split())
        sys.exit(
            f"error: Blender cannot start: {error}\n"
            "It needs some system libraries even without a screen. On Debian or Ubuntu, run:\n"
            f"  sudo apt-get install {packages}"
        )
    print(f"Blender {bpy.app.version_string} is ready", flush=True)
    # The 4.x wheels can hang or crash while Python shuts down.
    os._exit(0)


if __name__ == "__main__":
    main()
