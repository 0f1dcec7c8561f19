"""The routes of the GM panel. Each handler starts with `open_panel`, which authorizes the user."""

from bot.commands.gm.panel import driving, fighters, history, home, library, manoeuvres, map_sources, maps
from bot.interactions.router import Router

router = Router(
    home.router,
    library.router,
    fighters.router,
    driving.router,
    history.router,
    maps.router,
    map_sources.router,
    manoeuvres.router,
)
