import os
import sys
import zlib

import pytest

_exit_status = 0


def pytest_sessionfinish(exitstatus):
    global _exit_status
    _exit_status = int(exitstatus)


@pytest.hookimpl(trylast=True)
def pytest_unconfigure():
    # The 4.x wheels can hang or crash while Python shuts down.
    if "bpy" in sys.modules:
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(_exit_status)


def pytest_addoption(parser):
    parser.addoption(
        "--share", help='such as "2/3": the second third of the tests, as CI runs them'
    )


def pytest_collection_modifyitems(config, items):
    if not config.getoption("--share"):
        return
    number, count = map(int, config.getoption("--share").split("/"))

    def is_wanted(item):
        is_common = item.get_closest_marker("every_version")
        return is_common or zlib.crc32(item.nodeid.encode()) % count == number - 1

    config.hook.pytest_deselected(items=[item for item in items if not is_wanted(item)])
    items[:] = filter(is_wanted, items)
