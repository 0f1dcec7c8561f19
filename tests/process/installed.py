"""Installs Jubyo into a new environment outside the checkout, and runs the bot and the demo in empty directories.

The bot plays a fight with a GM, and an arena fight on a map to its end.

python -m tests.process.installed          from a wheel, which it builds
python -m tests.process.installed URL      from a git URL, such as git+file://localhost/path/to/clone
"""

import asyncio
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

import aiohttp

from tests.support.process.arena_driver import ArenaDriver
from tests.support.process.bot_process import UNTHROTTLED_ENVIRONMENT
from tests.support.process.fight_driver import FightDriver, create_gm_contexts, get_content
from tests.support.process.loopback_discord import ROOT, LoopbackDiscord

LAUNCHER_FILES = ("tests/support/process/launcher.py", "tests/support/process/disk_faults.py")


def run_pip(python, *arguments):
    subprocess.run([python, "-m", "pip", "--quiet", "--disable-pip-version-check", *arguments], check=True)


async def check_arena_fight(discord, user):
    """Play an arena fight, which needs the worker processes, the built-in maps and the map renderer."""
    driver = ArenaDriver(discord, user)
    aftermath = await driver.play_fight(character="Guardian", encounter="Back alley", map="Tavern")
    bodies = [*message.versions for message in driver.list_public_messages()]
    alt_texts = [item.get("description", "") for body in bodies for item in body.get("attachments", ())]
    assert any(text.startswith("Tavern") for text in alt_texts), alt_texts
    assert driver.has_public_message("👣")
    print(get_content(aftermath))


async def check_bot(python, directory):
    # Only the launcher is on PYTHONPATH, so that the checkout's packages cannot shadow the installed ones.
    for relative_path in LAUNCHER_FILES:
        destination = directory / "path" / relative_path
        destination.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / relative_path, destination)
    (working_directory := directory / "bot").mkdir()
    home_environment = {"HOME": str(directory / "home"), "XDG_DATA_HOME": str(directory / "home")}
    environment = {"PYTHONPATH": str(directory / "path"), "DATABASE_URL": "", **UNTHROTTLED_ENVIRONMENT}
    gm, arena_user = create_gm_contexts(2)
    async with LoopbackDiscord([gm, arena_user]) as discord:
        process = await discord.launch_bot(working_directory, python=python, **environment, **home_environment)
        try:
            await discord.wait_until_connected()
            driver = await FightDriver(discord, gm).start_fight()
            await driver.assert_playable()
            await driver.run_interaction(
                driver.build_gm_command("gm damage", target="Bandit", power=20, part="right arm")
            )
            assert any(message.body.get("files") for message in driver.list_public_messages()), (
                "no message has an image"
            )
            await check_arena_fight(discord, arena_user)
            process.terminate()
            assert await asyncio.wait_for(process.wait(), 30) == 0
        finally:
            print(log := (working_directory / "jubyo.log").read_text(encoding="utf-8"))
    # If a worker process fails, the computer falls back to a default policy, and only a warning reveals that.
    assert not re.search(r"Traceback|WARNING bot\.(jobs|sessions\.opponent)", log), log
    assert list((directory / "home").rglob("jubyo.db"))


async def check_demo(jubyo, directory):
    (working_directory := directory / "demo").mkdir()
    process = await asyncio.create_subprocess_exec(
        jubyo, "demo", "--no-browser", cwd=working_directory, stdout=subprocess.PIPE
    )
    try:
        async with asyncio.timeout(60), aiohttp.ClientSession() as http_client:
            while not (url := re.search(r"http://(127\.0\.0\.1|localhost):\S+", line := await _read_line(process))):
                print(line, end="")
            async with http_client.get(url[0]) as page:
                assert page.status == 200 and page.content_type == "text/html"
            process.send_signal(signal.SIGINT)
            assert await process.wait() == 0
    finally:
        if process.returncode is None:
            process.kill()
    assert not list(working_directory.iterdir())


async def _read_line(process):
    line = await process.stdout.readline()
    assert line, "the demo exited without printing its URL"
    return line.decode()


def main(source=None):
    with tempfile.TemporaryDirectory(prefix="jubyo-installed-") as name:
        directory = Path(name)
        venv.create(directory / "venv", with_pip=True)
        python, jubyo = directory / "venv/bin/python", directory / "venv/bin/jubyo"
        if source is None:
            run_pip(python, "wheel", "--no-deps", "--wheel-dir", directory, ROOT)
            source = next(directory.glob("*.whl")).as_uri()
        install_arguments = ("install", "--constraint", ROOT / "constraints.txt")

        run_pip(python, *install_arguments, f"jubyo @ {source}")
        asyncio.run(check_bot(python, directory))
        demo_without_extra = subprocess.run([jubyo, "demo"], cwd=directory, capture_output=True, text=True, check=False)
        assert demo_without_extra.returncode == 1 and demo_without_extra.stderr.startswith(
            "The demo needs the demo extra"
        ), demo_without_extra

        run_pip(python, *install_arguments, f"jubyo[demo] @ {source}")
        asyncio.run(check_demo(jubyo, directory))
    print("Installed, Jubyo runs the bot, an arena fight and the demo.")


if __name__ == "__main__":
    main(*sys.argv[1:])
