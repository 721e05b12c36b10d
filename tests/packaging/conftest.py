import os
import subprocess

import pytest


@pytest.fixture(scope="session")
def run(tmp_path_factory):
    """Run a command outside the checkout. It must succeed; gives all that it printed."""
    elsewhere = tmp_path_factory.mktemp("elsewhere")
    inherited = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}

    def run(*command, cwd=elsewhere, **variables):
        done = subprocess.run(
            command,
            cwd=cwd,
            env=inherited | {name: str(value) for name, value in variables.items()},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=900,
        )
        assert done.returncode == 0, done.stdout
        return done.stdout

    return run
