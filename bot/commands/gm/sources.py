"""Keys that identify a library or catalogue entry in a `custom_id`."""

from bot.inputs import entry_lookup
from bot.interactions.context import CommandContext
from bot.store.library import EntryHeader
from rules.core.errors import UserError


def get_source_key(source: entry_lookup.Source) -> str:
    return f"#{source.id}" if isinstance(source, EntryHeader) else source.name


async def resolve_source_key(ctx: CommandContext, kind: str, source_key: str) -> entry_lookup.Source:
    """Return the entry of `kind` with `source_key`, or raise `UserError` if the user can read none."""
    headers = await ctx.store.library.list_headers(ctx.guild_id, ctx.user_id, (kind,))
    builtin_sources = (source for _, source in entry_lookup.list_builtin_entries((kind,), "en"))
    for source in (*headers, *builtin_sources):
        if get_source_key(source) == source_key:
            return source
    raise UserError("library.gone")
