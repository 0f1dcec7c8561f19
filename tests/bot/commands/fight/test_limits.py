"""Limits that keep one user from filling a fight, the disk or the memory."""

import json

from sqlalchemy import func, select

from bot.store.schema import steps

MIB = 1024 * 1024


def build_large_npc_file():
    """Return a library file with a sheet of about 79 KB, near the largest that is allowed."""
    guns = [
        {"name": f"{index:02}" + "武" * 30, "ja": f"{index:02}" + "器" * 30, "calibre": "弾" * 32}
        | {"class": "gun", "power": 1, "range": 100, "capacity": 10, "modes": ["burst", "auto"]}
        for index in range(12)
    ]
    further = {f"{index:02}" + "技" * 30: 1 for index in range(30)}
    forms = [{"name": f"form {index}", "further": further, "natural": guns} for index in range(8)]
    npc = {"name": "Heavy", "notes": "注" * 1000, "forms": forms, "gear": [{"weapon": gun} for gun in guns]}
    return "npcs.json", json.dumps({"format": 1, "npcs": [npc]}, ensure_ascii=False).encode()


async def test_large_sheets_are_limited_by_their_total_size(game):
    await game.gm("library import", file=build_large_npc_file())
    await game.gm("fight start")
    assert "at most 1 MiB together" in (await game.gm("gm add", template="Heavy", count=198)).error
    for _ in range(4):
        await game.gm("gm add", template="Heavy", count=12)
        await game.gm("gm remove", target="Heavy")
    assert "take 4 MiB" in (await game.gm("gm add", template="Heavy", count=12)).error
    [(largest_step,)] = await game.sessions.store.database.fetch_rows(select(func.max(func.length(steps.c.images))))
    assert largest_step < MIB


async def test_fighters_per_player_are_limited(game):
    await game.gm("fight start")
    for index in range(6):
        await game.aki("fight join", name=f"Clone {index}")
    assert "at most 6 fighters" in (await game.aki("fight join", name="One more")).error
    assert "Ben" in (await game.ben("fight join", name="Ben")).public


async def test_arrivals_per_player_are_limited(game):
    await game.gm("fight start")
    for index in range(20):
        await game.aki("fight join", name=f"Clone {index}")
        await game.gm("gm damage", target=f"Clone {index}", power=4)
        await game.aki("fight leave")
    assert "brought 20 fighters" in (await game.aki("fight join", name="One more")).error
    assert "Clone 3" in (await game.aki("fight join", name="Clone 3")).public


async def test_two_hundred_long_names_are_not_silently_truncated(game):
    await game.start_skirmish()
    await game.gm("gm add", name="*" * 16 + "🐺" * 16, count=196, weapon="submachine gun")
    assert "×196: 196 unhurt" in game.get_board_text()
    assert "at most 200" in (await game.gm("gm add", name="One more")).error
    response = await game.gm("gm damage", target="Enemies", power=10, part="left arm")
    assert response.public.count("Left arm disabled") == 198
    assert "×196: 196 " in game.get_board_text() and "Aki" in game.get_board_text()
    assert "Enemies to act" in (await game.gm("gm next")).public
    assert len(await game.aki.get_suggestions("attack", "target")) == 25
    assert " more → " in (await game.gm("gm volley")).public


async def test_requests_over_the_rate_limit_are_refused(game):
    game.settings.actions_a_minute = 3
    await game.restart_bot()
    errors = [(await game.aki("do pass")).error for _ in range(4)]
    assert ["too many" in error for error in errors] == [False, False, False, True]
    assert all("No fight is open" in error for error in errors[:3])
