"""The `jubyo` command."""

import asyncio
import io
import logging
import sys
from importlib.util import find_spec
from pathlib import Path

import click

from bot.hosting import logs
from bot.hosting.errors import HostingError, read_settings
from bot.locales import LANGUAGES
from bot.preload import preload_async_engine
from bot.settings import Settings
lazy from bot.demo.server import run_demo
lazy from bot.hosting import maintenance, server, transfer
lazy from bot.hosting.doctor import run_checks

_log = logging.getLogger(__name__)
_PATH = click.Path(readable=False, path_type=Path)


def _load_settings() -> Settings:
    """Read the settings, and configure logging to redact the secrets in them."""
    settings = read_settings()
    logs.configure_logging(settings)
    return settings


@click.group(invoke_without_command=True)
@click.option("--no-backup", is_flag=True, help="Upgrade the database without a backup.")
@click.pass_context
def run_bot(context: click.Context, no_backup: bool) -> None:
    """Jubyo referees tabletop combat on Discord. With no command it runs the bot, from .env or the environment."""
    if context.invoked_subcommand is None:
        asyncio.run(server.run_bot_process(_load_settings(), backup=not no_backup))


@run_bot.command("demo")
@click.option("--language", type=click.Choice(LANGUAGES), help="The language to play in.")
@click.option("--port", type=click.IntRange(1, 65535), help="The loopback port to serve on.")
@click.option("--browser/--no-browser", default=True, show_default=True, help="Open the page in a browser.")
def start_demo(language: str | None, port: int | None, browser: bool) -> None:
    """Play the bot on a simulated Discord in the browser. It needs no token."""
    if find_spec("simcord") is None:
        raise HostingError('The demo needs the demo extra; install Jubyo again as ".[demo]".')
    run_demo(language, port, browser)


@run_bot.command("doctor")
def run_doctor() -> None:
    """Check the token, the database, its backups and the bot's permissions."""
    diagnostics = asyncio.run(run_checks(_load_settings()))
    for is_ok, message in diagnostics:
        click.echo(f"{'ok     ' if is_ok else 'PROBLEM'} {message}")
    sys.exit(0 if all(diagnostic.is_ok for diagnostic in diagnostics) else 1)


@run_bot.command("backup")
@click.argument("file", type=_PATH)
@click.option("--force", is_flag=True, help="Replace FILE if it exists.")
def back_up_database(file: Path, force: bool) -> None:
    """Copy the database to FILE. It is safe while the bot runs."""
    asyncio.run(maintenance.back_up_database(_load_settings(), file, overwrite=force))
    click.echo(f"Backed up to {file}.")


@run_bot.command("restore")
@click.argument("file", type=_PATH)
def restore_database(file: Path) -> None:
    """Put a SQLite backup in place, keeping the present database beside it. Stop the bot first."""
    replaced_path = asyncio.run(maintenance.restore_database(_load_settings(), file))
    note = f" The database that it replaces is now {replaced_path}." if replaced_path else ""
    click.echo(f"Restored from {file}.{note}")


@run_bot.command("transfer")
@click.argument("url")
def transfer_database(url: str) -> None:
    """Copy the SQLite database to PostgreSQL at URL. That database must be empty. Stop the bot first."""
    target_settings = read_settings(database_url=url)
    logs.configure_logging(target_settings)
    row_count = asyncio.run(transfer.transfer_database(read_settings(), target_settings))
    click.echo(
        f"Transferred and verified {row_count:,} rows. Set DATABASE_URL to the PostgreSQL URL, and start the bot."
        " The SQLite file and its backups remain until you delete them."
    )


@run_bot.command("erase")
@click.argument("guild_id", type=click.IntRange(1, 2**63 - 1))
@click.option("--yes", is_flag=True, help="Do not ask.")
def erase_guild(guild_id: int, yes: bool) -> None:
    """Erase all that is kept about the server GUILD_ID. It is safe while the bot runs."""
    settings = _load_settings()
    if not yes:
        click.confirm(
            f"Erase the fights, characters, libraries and settings of server {guild_id} for good?", abort=True
        )
    asyncio.run(maintenance.erase_guild(settings, guild_id))
    click.echo(f"The database now holds nothing about server {guild_id}. Older backups still do.")


def main() -> None:
    preload_async_engine()
    if isinstance(sys.stdout, io.TextIOWrapper):
        # On Windows, redirected output uses an encoding that may not represent a path or a guild name.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        run_bot(prog_name="jubyo")
    except HostingError as error:
        sys.exit(str(error))
    except Exception:
        # Logging the exception redacts its traceback.
        _log.exception("Jubyo stopped on an unexpected error")
        sys.exit(1)
