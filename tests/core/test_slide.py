import numpy as np
import pytest

from nebula_addon.core.quality import SoleSamples, slide_and_hover


def test_brief_contacts_still_count_beside_a_long_one():
    """A foot that is down for one step in five, and then stands and creeps."""
    running, standing, pace, creep = 100, 20, 0.2, 0.001
    frame = np.arange(running + standing)
    body = np.outer(np.minimum(frame, running) * pace, (0, 1, 0))
    along = np.minimum(frame // 5 * 5, running) * pace + np.maximum(frame - running, 0) * creep
    clearance = np.where((frame % 5 < 2) | (frame >= running), 0.0, 0.1)
    foot = SoleSamples(np.outer(along, (0, 1, 0))[:, None], clearance[:, None])

    found, _ = slide_and_hover([foot], body, np.tile((0.0, 0, 1), (len(frame), 1)), 1, 24)

    assert found.value == pytest.approx(100 * 17 * creep / (20 * pace), rel=0.05)
