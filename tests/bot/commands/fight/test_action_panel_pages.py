from bot.views.common.menus import PAGE_PREFIX


async def test_the_move_menu_lists_every_move_once_across_its_pages(game):
    await game.start_skirmish(begin=False, count=40, position=3)
    await game.gm("gm set", target="Aki", field="position", value="0")
    await game.gm("gm begin", first="Players")
    await game.aki.click_button("Other action")
    labels = []
    while True:
        options = game.aki.find_component("Move")[1].options
        labels += [option.label for option in options if not option.value.startswith(PAGE_PREFIX)]
        if not options[-1].label.startswith("More"):
            break
        assert options[-1].description in (None, "Page 4 of 4")
        await game.aki.select_options("Move", "More")
    bandit_labels = [label for label in labels if "Bandit" in label]
    # Each bandit has a move toward it and a move away from it.
    assert len(bandit_labels) == len(set(bandit_labels)) == 80
