"""/setup rules and /setup tables."""

import pytest

from bot.store.guild_settings import GuildSettings
from rules.model import rulebook
from tests.support.forms import get_initial_values, submit_changes
from tests.support.game import read_files
from tests.support.guilds import load_guild_settings


async def test_house_rules_apply_from_the_next_fight(game):
    await game.start_skirmish()
    switches = {"locations": False, "unaimed": "random", "wound_penalty": "sum", "lucky_hits_stray": False}
    await game.admin("setup rules", **switches)
    await game.admin("setup rules", auto_max=6)
    assert (
        "changed: chances of success"
        in (await game.admin("setup tables", file=("a.toml", b"[chance]\nmost = 95"))).private
    )
    await game.restart_bot()
    assert (await game.load_record()).fight.rules == rulebook.get_standard_rulebook()

    await game.admin("setup close")
    await game.start_skirmish()

    assert (await game.load_record()).fight.rules.switches == rulebook.OptionalRules(**switches, auto_max=6)
    await game.gm("gm set", target="Aki", field="brawl", value="30")
    await game.admin("setup numbers", numbers="open")
    assert "95%" in (await game.aki("attack", target="Bandit 1")).public


@pytest.mark.parametrize(
    ("data", "reason"),
    [
        (b'[locations]\n"3-17" = "torso"', "“locations” has no row for: 18"),
        (b'[locations]\n"3-18" = "torso"\n"9" = "head"', "more than one row for: 9"),
        (b"[chance]\nbest = 95", "chance.best"),
        (b"[chance\n", "line 1"),
        (b"#" * (2**20 + 1), "1 MiB"),
    ],
    ids=["gap", "overlap", "unknown key", "broken", "too big"],
)
async def test_house_rules_invalid_file_changes_nothing(game, data, reason):
    await game.admin("setup tables", file=("a.toml", b"crash_divisor = 4"))
    assert reason in (await game.admin("setup tables", file=("a.toml", data))).error
    assert await load_guild_settings(game) == GuildSettings(tables={"crash_divisor": 4})


async def test_house_rules_download_and_upload_round_trip(game):
    await game.admin("setup rules", auto_max=6, wound_penalty="sum")
    await game.admin("setup tables", file=("a.toml", b"[switches]\nauto_max = 3\n[chance]\nmost = 95"))
    rules = (await load_guild_settings(game)).build_rulebook()
    assert (rules.switches.auto_max, rules.switches.wound_penalty, rules.chance.most) == (3, "sum", 95)
    present = await read_files(await game.admin("setup tables", download="present"))
    standard = await read_files(await game.admin("setup tables", download="standard"))

    assert await read_files(await game.admin("setup tables", reset=True)) == present
    assert await load_guild_settings(game) == GuildSettings(switches={"wound_penalty": "sum"})
    for files, expected in ((standard, rulebook.get_standard_rulebook()), (present, rules)):
        await game.admin("setup tables", file=("a.toml", files["tables.toml"]))
        assert (await load_guild_settings(game)).build_rulebook() == expected

    await game.admin("setup rules", auto_max=0)
    assert (await load_guild_settings(game)).build_rulebook().switches.auto_max is None


@pytest.mark.parametrize(
    ("locale", "expected_text"),
    [
        ("en-US", "Wound penalty: **All wounds, added up** 🏠\n-# Standard: The worst wound"),
        ("ja", "負傷による修正：**すべての傷の合計** 🏠\n-# 標準：いちばん重い傷"),
    ],
)
async def test_changed_rule_is_shown_by_name_with_its_value_and_default(game, locale, expected_text):
    admin = game.admin.set_locale(locale)
    for response in (
        await admin("setup rules", wound_penalty="sum"),
        await admin("setup rules"),
        await admin("setup show"),
        await admin("rules", topic="house"),
    ):
        assert expected_text in response.private and "wound_penalty" not in response.private


async def test_form_stores_only_the_changed_switches(game):
    await game.admin("setup rules")
    form = await game.admin.click_button("Change house rules")
    refused = await submit_changes(game.admin, form, switches=["locations"], unaimed="random", auto_max="many")
    assert "Check the box **Full-auto bullets per target**" in refused.error
    await submit_changes(game.admin, await game.admin.click_button("Reopen"), auto_max="6")
    expected_switches = {"lucky_hits_stray": False, "manoeuvres": False, "unaimed": "random", "auto_max": 6}
    assert (await load_guild_settings(game)).switches == expected_switches


async def test_form_does_not_revert_a_concurrent_change(game):
    await game.admin("setup rules")
    form = await game.admin.click_button("Change house rules")
    await game.admin("setup rules", auto_max=6)
    assert "changed while the form was open" in (await submit_changes(game.admin, form, unaimed="random")).error
    assert (await load_guild_settings(game)).switches == {"auto_max": 6}
    assert get_initial_values(await game.admin.click_button("Reopen"))["unaimed"] == "random"
