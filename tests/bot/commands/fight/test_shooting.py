"""End-to-end fights with guns, vehicles and positions."""

from rules.core.enums import Rank


async def advance_round(game):
    initial_round = (await game.load_record()).fight.state.round
    while (await game.load_record()).fight.state.round == initial_round:
        await game.gm("gm next")


async def test_gunfight_with_cover_fire_modes_and_reloading(game, dice):
    gm, aki, ben = game.gm, game.aki, game.ben
    await gm("fight start")
    await aki("fight join", name="Aki", brawl=6, shoot=5, weapon="submachine gun")
    await ben("fight join", name="Ben", shoot=4, weapon="derringer, shotgun")
    await gm("gm add", name="Thug", count=3, acrobatics=5, thresholds="0 5 20 40 60 80")
    await gm("gm add", name="Archer", shoot=3, weapon="bow")
    await gm("gm begin", first="Players")
    assert "📍" not in game.get_board_text()

    await gm("gm set", target="Thug 1", field="cover", value="full")
    assert "full cover" in (await aki("attack", target="Thug 1")).error
    await gm("gm set", target="Thug 1", field="cover", value="partial")
    dice.queue_rolls(attack=[10, 10])
    burst = (await aki("attack", target="Thug 1", mode="burst", distance=80)).public
    assert "shoot 5, long range −3, cover −3" in burst and "power 5 × 1.5 ÷ 2 = 3" in burst
    assert "Typed in: distance 80 m" in burst and "submachine gun 27/30" in game.get_board_text()
    await ben("attack", target="Thug 2")
    await gm("attack", as_="Archer", target="Aki")
    dice.queue_rolls(attack=99)
    assert "Parried" in (await aki.click_button("Parry")).public and "bow (empty)" in game.get_board_text()
    await advance_round(game)

    dice.queue_rolls(attack=[1, 99, 1])
    spray = (await aki("attack", target="Thug 1", target2="Thug 2", target3="Thug 3", bullets=10)).public
    assert [text in spray for text in ("2 hits", "Dodged", "1 hit")] == [True] * 3 and "17/30" in game.get_board_text()
    await gm("gm undo")
    assert "27/30" in game.get_board_text() and not (await game.get_fighter("Thug 3")).wounds
    await gm("gm redo")
    await ben("attack", target="Thug 2")
    assert "no arrow" in (await gm("attack", as_="Archer", target="Aki")).error
    assert "nocks an arrow" in (await gm.click_button("Nock")).public
    await advance_round(game)

    assert "is empty" in (await ben("attack", target="Thug 2")).error
    assert "reloads the derringer (2)" in (await ben.click_button("Reload")).public
    await advance_round(game)
    assert "not in hand" in (await ben("attack", target="Thug 3", weapon="shotgun")).error
    await ben.click_button("Draw")
    await advance_round(game)
    dice.queue_rolls(attack=10)
    assert (await ben("attack", target="Thug 3")).public.count("\n🩸") == 3
    assert [wound.rank for wound in (await game.get_fighter("Thug 3")).wounds] == [
        Rank.SCRATCH,
        Rank.LIGHT,
        Rank.MEDIUM,
    ]


async def test_vehicle_chase_with_a_skid_and_a_crash(game, dice):
    gm, aki, ben = game.gm, game.aki, game.ben
    await game.start_skirmish(begin=False, acrobatics=2)
    await gm("gm vehicle", model="car", driver="Aki", crew="Ben", speed=80, position=0)
    await gm("gm vehicle", model="motorcycle", driver="Bandit 1", crew="Bandit 2", speed=90, position=20)
    await gm("gm scene", weather="rain")
    await gm("gm begin", first="Players")
    assert "motorcycle leads car by **20 m**" in game.get_board_text()

    assert "0 to 120 km/h" in (await aki("vehicle speed", speed=130)).error
    await aki("vehicle speed", speed=100)
    dice.queue_rolls(attack=10, check=99)
    shot = (await ben("attack", target="Bandit 2")).public
    assert "20 m" in shot and "shoot 4, high speed −2, cover −3" in shot
    skid = (await aki("vehicle drive", manoeuvre="turn", difficulty=3)).public
    assert "acrobatics 4, high speed −2, rain −1 vs difficulty 3 → 30%" in skid and "out of control" in skid
    await gm("gm undo")
    assert "out of control" not in game.get_board_text()
    await gm("gm redo")
    await advance_round(game)

    assert "only brake" in (await aki("vehicle speed", speed=110)).error
    dice.queue_rolls(check=1)
    assert "back under control" in (await aki.click_button("Recover")).public
    await gm("gm damage", target="motorcycle", power=10)
    dice.queue_rolls(attack=1)
    assert "Wrecked" in (await ben("attack", target="motorcycle")).public
    dice.queue_rolls(location=[10, 10])
    assert (await gm.click_button("Crash damage")).public.count("crushing blow of 18") == 2
    assert "That crash is over" in (await gm.click_button("Crash damage")).error


async def test_melee_with_movement_and_transformation(game, dice):
    gm, aki = game.gm, game.aki
    await gm("fight start")
    await aki("fight join", character="Wolfkin")
    await gm("gm add", template="Guard", position=45)
    await gm("gm set", target="Aki", field="position", value="0")
    await gm("gm begin", first="Players")
    assert "only 24 m" in (await aki("attack", target="Guard")).error
    assert "moves 24 m toward Guard" in (await aki.click_button("Move closer")).public
    assert "half-beast" in (await aki("do transform", form="半獣")).public
    await advance_round(game)
    dice.queue_rolls(attack=1)
    response = (await aki("attack", target="Guard")).public
    assert "moves 21 m toward Guard" in response and "power 4 + bonus 1 = 5" in response
    assert "only 4 m more" in (await aki("move", metres=-5)).error
    assert "lies flat" in (await aki("do posture", posture="prone")).public


async def test_miss_through_cover_names_the_cover(game, dice):
    await game.start_skirmish()
    await game.gm("gm set", target="Bandit 1", field="cover", value="full")
    await game.gm("gm set", target="Bandit 1", field="cover_durability", value="3")
    dice.queue_rolls(attack=100)
    assert "through cover of 3" in (await game.ben("attack", target="Bandit 1", cover="through")).public
