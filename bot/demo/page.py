"""Adapts simcord's page, which is a debugging tool, for players."""

from importlib.resources import files

from aiohttp import web
from aiohttp.typedefs import Handler

_OVERRIDES_BY_PATH = frozendict(
    {f"/{file.name}": file.read_text(encoding="utf-8") for file in (files(__package__) / "static").iterdir()}
)


@web.middleware
async def append_overrides(request: web.Request, handler: Handler) -> web.StreamResponse:
    """Append each file in `static` to simcord's file of the same name."""
    response = await handler(request)
    if override := _OVERRIDES_BY_PATH.get(request.path):
        assert isinstance(response, web.Response)
        response.text = f"{response.text}\n{override}"
    return response
