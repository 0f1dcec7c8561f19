"""End-to-end test of saved characters over three fights and a restart."""

import discord

from rules.core.enums import Part, Rank, RecoveryStatus
from rules.model.sheet import Injury, Wound
from tests.support.characters import end_fight, get_saved_character

PARTY_CSV = "名前,格闘,射撃,軽業,武器,予備弾,好物\n髙橋,3,5,4,拳銃,9mm: 4,蕎麦\nソラ,5,0,3,剣,,\n".encode("cp932")


async def test_characters_keep_their_state_across_fights(game, dice):
    gm, aki = game.gm, game.aki
    imported = await aki("character import", file=("party.csv", PARTY_CSV))
    assert "Imported 2 from CSV" in imported.private and "Columns not read: 好物" in imported.private
    await gm("library create", kind="encounter", name="Ambush", troops="Bandit x3, Wolf x2")

    await gm("fight start")
    await aki("fight join")
    await aki("fight join", character="ソラ")
    await gm("gm add", template="Ambush")
    assert len((await game.load_record()).fight.fighters) == 7
    await gm("gm begin", first="Players")
    await aki("attack", as_="髙橋", target="Bandit 1")
    await gm("gm damage", target="髙橋", power=10, part="left leg")
    dice.queue_rolls(recovery=16)
    assert "needs treatment" in (await end_fight(gm)).public
    assert (await get_saved_character(aki, "髙橋")).sheet.disabled == (Injury(Part.LEFT_LEG, RecoveryStatus.TREATMENT),)

    assert "髙橋" in (await gm.click_button("Treat")).public
    await gm("fight start")
    await aki("fight join", character="ソラ")
    await gm("gm damage", target="ソラ", power=15)
    await end_fight(gm)
    response = await gm("party days", days=7)
    assert "7 days pass" in response.public and "serious (23 days)" in response.public

    await game.restart_bot()
    await game.env.bot.get_channel(game.channel.id).create_thread(name="two", type=discord.ChannelType.public_thread)
    (thread,) = game.channel.threads
    await gm.in_channel(thread)("fight start")
    await aki.in_channel(thread)("fight join")
    await aki.in_channel(thread)("fight join", character="ソラ")
    gunner, sora = await game.get_fighter("髙橋", thread), await game.get_fighter("ソラ", thread)
    assert (gunner.wounds, gunner.disabled, sora.wounds) == ((), (), (Wound(Rank.SERIOUS, 23),))
    assert gunner.gear[0].loaded == gunner.gear[0].weapon.capacity and gunner.spare == {"9mm": 3}
