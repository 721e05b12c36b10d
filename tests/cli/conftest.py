import os
from typing import NamedTuple

import bpy
import pytest

import nebula_addon
from nebula_addon import cli
from support.command_line import ROOT, start_afresh


class Call(NamedTuple):
    status: int
    out: str
    err: str

    def assert_refused(self, status, *words):
        """One line, which holds all these words."""
        assert self.status == status, self
        assert len(self.err.splitlines()) == 1, self
        assert all(str(word) in self.err for word in words), self


@pytest.fixture(autouse=True)
def scene(tmp_path, monkeypatch):
    """An empty scene, and an empty folder to work in."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(ROOT), prepend=os.pathsep)
    nebula_addon.register()
    start_afresh()
    return bpy.context.scene


@pytest.fixture
def nebula(capfd):
    """Runs the command line in this process. Its workers are real ones."""

    def call(*arguments):
        capfd.readouterr()
        status = cli.run([str(argument) for argument in arguments])
        return Call(status, *(text.replace(os.linesep, "\n") for text in capfd.readouterr()))

    return call
