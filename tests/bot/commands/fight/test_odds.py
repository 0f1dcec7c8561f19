"""/odds."""


async def test_odds_are_ephemeral_exact_and_read_only(game):
    await game.start_skirmish()
    before = await game.load_record()
    response = await game.gm("odds", as_="Aki", target="Bandit 1", aim="right arm")
    # Brawl 5 − 4 against a parry of 3; 8 × 1.5 is capped at vitality 10, which is medium and disables.
    for line in ("**30%** to hit Bandit 1 (Parry)", "Medium 30%", "Disables a part **30%**", "best first"):
        assert line in response.private
    assert "ordinary opponent" not in response.private and not response.public
    assert await game.load_record() == before


async def test_odds_for_a_player_do_not_depend_on_hidden_numbers(game):
    await game.start_skirmish()
    await game.gm("gm add", name="Lurker", hidden=True)
    await game.gm("gm vehicle", model="car", name="Van", driver="Bandit 2", speed=30)
    queries = ({"target": "Bandit 1", "aim": "random"}, {"target": "Van"})
    before = [(await game.ben("odds", **options)).private for options in queries]
    for field, value in {"acrobatics": "9", "armour": "7", "vitality": "30", "thresholds": "5 9 20 30 40 50"}.items():
        assert not (await game.gm("gm set", target="Bandit", field=field, value=value)).private.startswith("⛔")
    assert [(await game.ben("odds", **options)).private for options in queries] == before
    assert all("against an ordinary opponent" in text for text in before)
    assert "Ends their fight **90%**" in (await game.ben("odds", target="Bandit 1", aim="vitals")).private
    assert "no fighter called" in (await game.ben("odds", target="Lurker")).error
    assert "somebody else's" in (await game.ben("odds", as_="Bandit 1", target="Ben")).error


async def test_odds_of_full_auto_cover_each_target(game):
    await game.start_skirmish(weapon="assault rifle")
    response = await game.gm("odds", as_="Bandit 1", target="Aki", target2="Ben", bullets=30)
    assert "full auto ×30" in response.private and "to hit Aki" in response.private and "to hit Ben" in response.private
