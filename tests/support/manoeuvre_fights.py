"""Fights for the command tests of manoeuvres."""


async def start_brawl(game, *, count=2, ben_weapon="knife", before_begin=None):
    """Start a fight of Aki (unarmed) and Ben against `count` unarmed thugs. It is the players' turn."""
    await game.gm("fight start")
    await game.aki("fight join", name="Aki", brawl=3, acrobatics=2)
    await game.ben("fight join", name="Ben", shoot=4, acrobatics=3, weapon=ben_weapon)
    await game.gm("gm add", name="Thug", count=count, brawl=2)
    if before_begin:
        await before_begin()
    await game.gm("gm begin", first="Players")


async def start_grenade_fight(game, *, has_map=False):
    """As `start_brawl`, but Ben has a pistol and a grenade. The map is open ground, with the thugs at H2 and H3."""

    async def load_map():
        await game.gm("map load", size="12x6")
        for name, cell in {"Ben": "A2", "Aki": "A6", "Thug 1": "H2", "Thug 2": "H3"}.items():
            await game.gm("map place", fighter=name, cell=cell)

    await start_brawl(game, ben_weapon="pistol, grenade", before_begin=load_map if has_map else None)


async def count_grenades(game):
    return sum(item.weapon.name == "grenade" for item in (await game.get_fighter("Ben")).gear)
