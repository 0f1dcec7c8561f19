import pytest
from sqlalchemy import make_url, text

from bot.hosting import maintenance
from bot.hosting.errors import HostingError
from bot.store.postgres_url import UrlOptionError, build_connect_arguments


def convert_query(query):
    """Return asyncpg's arguments for a URL with `query`, with the DSN reduced to its query options."""
    arguments = build_connect_arguments(make_url(f"postgresql://jubyo@localhost/jubyo?{query}"))
    return dict(make_url(arguments.pop("dsn")).query), arguments


@pytest.mark.parametrize(
    ("query", "expected_options", "expected_arguments"),
    [
        ("sslmode=require&channel_binding=prefer", {"sslmode": "require"}, {}),
        ("connect_timeout=30&keepalives=1&gssencmode=disable", {}, {"timeout": 30}),
        ("connect_timeout=0", {}, {"timeout": None}),
        ("ssl=true", {"sslmode": "require"}, {}),
        ("sslrootcert=system", {"sslrootcert": "system"}, {"ssl": True}),
        ("sslmode=require&channel_binding=require", {"sslmode": "verify-full", "sslrootcert": "system"}, {"ssl": True}),
        ("channel_binding=require&sslrootcert=ca.pem", {"sslmode": "verify-full", "sslrootcert": "ca.pem"}, {}),
        ("channel_binding=require&sslmode=verify-ca", {"sslmode": "verify-full"}, {}),
    ],
)
def test_libpq_options_are_converted(query, expected_options, expected_arguments, monkeypatch):
    monkeypatch.delenv("PGSSLROOTCERT", raising=False)
    assert convert_query(query) == (expected_options, {"timeout": 10} | expected_arguments)


@pytest.mark.parametrize(
    "query",
    [
        "gssencmode=require",
        "require_auth=scram-sha-256",
        "channel_binding=yes",
        "connect_timeout=soon",
        "sslcrl=revoked.pem&sslrootcert=system",
    ],
)
def test_an_option_that_cannot_be_honoured_is_refused_by_name(query):
    with pytest.raises(UrlOptionError, match=query.partition("=")[0]):
        convert_query(query)


@pytest.mark.postgres
async def test_a_url_with_libpq_options_connects_and_backs_up(settings, tmp_path):
    settings.database_url += "?channel_binding=prefer&connect_timeout=15&keepalives=1&options=-c%20work_mem%3D5MB"
    async with maintenance.connect_database(settings) as database:
        await database.open()
        assert await database.fetch_rows(text("SHOW work_mem")) == [("5MB",)]
    await maintenance.back_up_database(settings, tmp_path / "copy", overwrite=False)
    assert (tmp_path / "copy").read_bytes().startswith(b"PGDMP")


@pytest.mark.postgres
async def test_required_channel_binding_refuses_an_unverified_server(settings):
    settings.database_url += "?channel_binding=require"
    with pytest.raises(HostingError, match=r"rejected SSL upgrade|cannot be verified"):
        async with maintenance.connect_database(settings) as database:
            await database.open()
