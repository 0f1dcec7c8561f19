"""Commands in direct messages."""

from tests.support.game import get_text


async def test_general_commands_work_in_dms(game):
    user = game.aki.actor.user
    for command, options, expected in (("roll", {"dice": "2d1"}, "**2**"), ("rules", {}, "50%"), ("help", {}, "Join")):
        assert expected in get_text((await user.slash(command, **options)).response.message)


async def test_dm_offers_only_general_and_arena_commands(game):
    grouped_commands = {path for path in game.env.bot.router.commands if path.startswith(("do ", "map "))}
    assert set(game.aki.actor.user.available_commands()) == grouped_commands | {
        "arena",
        "attack",
        "defend",
        "manoeuvre",
        "move",
        "odds",
        "queue",
        "say",
        "status",
        "roll",
        "check",
        "rules",
        "help",
        "privacy show",
        "privacy export",
        "privacy erase",
    }
