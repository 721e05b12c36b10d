import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize(
    ("argument", "status", "words"), [("--help", 0, "100-objects"), ("nonsense", 2, "not one of")]
)
def test_the_benchmark_ends_when_it_has_nothing_to_time(argument, status, words):
    command = [sys.executable, ROOT / "benchmarks" / "bench.py", argument]
    wide = {**os.environ, "COLUMNS": "1000"}
    done = subprocess.run(command, capture_output=True, text=True, timeout=300, env=wide)
    assert done.returncode == status and words in done.stdout + done.stderr
