from typing import NamedTuple

import bpy
import pytest

import nebula_addon
from nebula_addon import cli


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
def scene():
    bpy.ops.wm.read_factory_settings(use_empty=True)
    nebula_addon.register()
    bpy.context.scene.frame_end = 12
    return bpy.context.scene


@pytest.fixture
def nebula(capfd, tmp_path, monkeypatch):
    """Runs the command line in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def call(*arguments):
        capfd.readouterr()
        status = cli.run([str(argument) for argument in arguments])
        return Call(status, *capfd.readouterr())

    return call
