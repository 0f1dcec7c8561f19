import os

import pytest

pytest.register_assert_rewrite("tests.support")


def pytest_addoption(parser):
    parser.addoption("--long", action="store_true", help="run the load tests in tests/process at full size")


def pytest_runtest_setup(item):
    if item.get_closest_marker("postgres") and not os.environ.get("JUBYO_TEST_POSTGRES"):
        pytest.skip("needs PostgreSQL: set JUBYO_TEST_POSTGRES to a server's URL")


def pytest_terminal_summary(terminalreporter):
    if not os.environ.get("JUBYO_TEST_POSTGRES"):
        terminalreporter.write_line(
            "Ran on SQLite. The PostgreSQL tests are skipped unless JUBYO_TEST_POSTGRES is set."
        )
