import pytest

from bot.hosting import backups, maintenance
from bot.settings import Settings
from bot.store.metadata import MetadataStore


@pytest.fixture
async def database(settings, tmp_path, monkeypatch):
    monkeypatch.setattr(backups, "get_data_directory", lambda: tmp_path)
    async with maintenance.connect_database(settings) as database:
        await maintenance.upgrade_database(database)
        await MetadataStore(database).set_value("kept", "before")
        yield database


@pytest.fixture
def sqlite_settings(tmp_path):
    """Settings for tmp_path/data/jubyo.db, even when the tests run on PostgreSQL. Only its directory exists."""
    (tmp_path / "data").mkdir()
    return Settings(database_url=f"sqlite:///{tmp_path / 'data' / 'jubyo.db'}")
