import pytest

from tests.contracts.snapshots import SNAPSHOTS, read_snapshot


@pytest.mark.parametrize("file_name", SNAPSHOTS)
def test_contract_matches_its_snapshot(file_name):
    actual, expected = set(SNAPSHOTS[file_name]()), read_snapshot(file_name)
    assert not expected - actual, "These facts no longer hold, which breaks users or their stored data"
    assert not actual - expected, "Add these facts with `python -m tests.contracts.snapshots`"
