import logging
import os
from pathlib import Path

import pytest

from bot.hosting.errors import HostingError, get_token, read_settings
from bot.hosting.logs import RedactingFormatter
from bot.settings import Settings
from bot.store.database import Database


@pytest.fixture
def dotenv(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in Settings.__struct_fields__:
        monkeypatch.delenv(name.upper(), raising=False)
    return tmp_path / ".env"


def test_dotenv_with_bom_and_crlf_is_read_and_the_environment_overrides_it(dotenv, monkeypatch):
    dotenv.write_bytes('\ufeffDISCORD_TOKEN=" a.b.c "\r\nOTHER=1\r\nSHARD_COUNT=2\r\nSHARD_IDS=0, 3\r\n'.encode())
    monkeypatch.setenv("SHARD_COUNT", "4")
    settings = read_settings()
    assert (get_token(settings), settings.shard_count, settings.shard_ids) == ("a.b.c", 4, [0, 3])


def test_names_ignore_case_empty_values_are_unset_and_numbers_take_any_notation(dotenv, monkeypatch):
    dotenv.write_text(
        "export board_interval=.5 # seconds\nBACKUP_COUNT=07\nCACHED_FIGHTS=' 2_000 '\nSHARD_COUNT=\nIDLE_SECONDS=60\n"
        "BACKUP_DIRECTORY=${BACKUP_ROOT}/jubyo\nDISCORD_TOKEN=12345"
    )
    monkeypatch.setenv("IDLE_SECONDS", "")
    monkeypatch.setenv("BACKUP_ROOT", "disk")
    assert read_settings() == Settings(
        board_interval=0.5,
        backup_count=7,
        cached_fights=2000,
        idle_seconds=60,
        backup_directory=Path("disk/jubyo"),
        discord_token="12345",
    )
    assert "12345" not in repr(read_settings())


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"SHARD_IDS=0", "needs SHARD_COUNT"),
        (b"SHARD_COUNT=2\nSHARD_IDS=2", "below it"),
        (b"SHARD_COUNT=2\nSHARD_IDS=,", "one shard or more"),
        (b"SHARD_COUNT=2\nSHARD_IDS=1,1", "each once"),
        (b"SHARD_COUNT=0", "SHARD_COUNT: Expected `int` >= 1"),
        (b"BACKUP_COUNT=1.5", "BACKUP_COUNT: Expected `int`"),
        (b"BOARD_INTERVAL=nan", "BOARD_INTERVAL: Expected `float` >= 0"),
        (b"SHARD_IDS=hunter2\nFORECAST_SECONDS=601", "SHARD_IDS: write a number; FORECAST_SECONDS: .* <= 600"),
        (b"DATABASE_URL=jubyo.db", "sqlite:///path"),
        (b"DATABASE_URL=sqlite://jubyo.db", "name a file"),
        (b"DATABASE_URL=sqlite:///:memory:", "name a file"),
        (b"DATABASE_URL=sqlite:///what?.db", "%3F"),
        (b"DATABASE_URL=mysql://me:hunter2@localhost/db", "postgresql://"),
        (b"DATABASE_URL=postgres://me:hunter2@localhost:port/db", "postgresql://"),
        (b"DATABASE_URL=postgres://me:p@hunter2@localhost/db", "%40"),
        ("DISCORD_TOKEN=hunter2".encode("utf-16"), "UTF-8"),
        ("DISCORD_TOKEN=ここに入力".encode(), "does not accept"),
    ],
)
def test_an_invalid_setting_is_reported_without_its_value(dotenv, content, cause):
    dotenv.write_bytes(content)
    with pytest.raises(HostingError, match=cause) as raised:
        get_token(read_settings())
    assert "hunter2" not in str(raised.value)


async def test_the_default_database_path_may_contain_url_characters(dotenv, tmp_path, monkeypatch):
    directory = tmp_path / ("十秒 %41 #a@b&c" + ("" if os.name == "nt" else "?d:e"))
    monkeypatch.setattr("bot.settings.user_data_path", lambda *_, **__: directory)
    database = Database(read_settings().database_url)
    await database.open()
    await database.close()
    assert (directory / "jubyo.db").stat().st_size


def test_secrets_are_redacted_from_log_messages_and_tracebacks():
    url = "postgresql://me:hunter%2F2@localhost/db?password=sesame"
    formatter = RedactingFormatter(Settings(discord_token="a.bot.token", database_url=url))
    error = OSError(f"{url} hunter/2 url='/api/v10/interactions/1/opaque/callback' /webhooks/2/opaque?wait=1")
    record = logging.LogRecord("any", logging.ERROR, "", 0, "Bot %s", ("a.bot.token",), (OSError, error, None))
    line = formatter.format(record)
    assert "/interactions/1/***/callback" in line
    assert [secret for secret in ("hunter", "sesame", "a.bot.token", "opaque") if secret in line] == []
