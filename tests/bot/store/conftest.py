import pytest

from bot.store import Store


@pytest.fixture
async def store(settings):
    store = Store(settings.database_url)
    await store.database.open()
    yield store
    await store.database.close()
