"""The /map commands. All are offered in direct messages, because Discord offers a group only as a whole."""

from bot.commands.map import edit, load, show
from bot.interactions.router import Router

router = Router(show.router, load.router, edit.router)
