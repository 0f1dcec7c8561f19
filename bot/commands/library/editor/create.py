"""`/library editor`, and the form that creates an entry from a template or from nothing."""

from msgspec.structs import replace

from bot.commands.library.editor import changes, inputs
from bot.commands.library.editor.panel import show_editor
from bot.commands.library.editor.target import EditTarget
from bot.commands.library.manage import (
    Kind,
    find_entry_id,
    find_source,
    list_source_options,
    make_suggester,
    resolve_own_entry,
)
from bot.inputs import entry_edits, entry_lookup
from bot.inputs.rulebook_lookup import get_guild_rulebook
from bot.interactions.component_dispatch import (
    get_changed_values,
    get_form_values,
    get_selected_values,
    open_form,
    parse_argument,
)
from bot.interactions.context import CommandContext
from bot.interactions.form_input import attribute_errors_to_input
from bot.interactions.menu_input import get_menu_selection
from bot.interactions.router import Router
from bot.store.library import ENTRY_TYPES
from bot.views.common.forms import FormLayout
from bot.views.common.message import build_custom_id
from rules.core import names
from rules.core.enums import ABILITIES
from rules.core.record import NamedRecord
from rules.mapgen.generator import MapStyle, generate_map
lazy from bot.views.pages import editor
lazy from bot.views.pages.editor import EditorRef, TargetType
lazy from bot.views.pages.library import EntrySummary

router = Router()

_INITIAL_COLUMNS: frozendict[str, tuple[str, ...]] = frozendict(
    npc=ABILITIES,
    encounter=("troops",),
    weapon=("power", "type"),
    armour=("armour",),
    shield=("bonus",),
    vehicle=(),
    map=(),
    manoeuvre=("effects", "affects", "range", "blast"),
)


@router.command("library editor", name=make_suggester(only_owned=True))
async def open_editor(ctx: CommandContext, name: str | None = None) -> None:
    if name is None:
        await show_templates(ctx, Kind.NPC)
    else:
        _, entry_id = await resolve_own_entry(ctx, name)
        await show_editor(ctx, TargetType.LIBRARY, entry_id, "")


async def _show_template_page(ctx: CommandContext, kind: Kind, page_index: int) -> None:
    options = await list_source_options(ctx, kind)
    await ctx.responder.show_panel(editor.render_templates(kind, options, page_index, ctx.localizer))


@router.component("editor_start")
async def show_templates(ctx: CommandContext, kind: Kind) -> None:
    await _show_template_page(ctx, kind, 0)


@router.component("editor_kind")
async def select_kind(ctx: CommandContext) -> None:
    await show_templates(ctx, parse_argument(Kind, get_selected_values(ctx)[0]))


@router.component("editor_template")
async def select_template(ctx: CommandContext, kind: Kind) -> None:
    values, page_index = get_menu_selection(ctx)
    if values:
        await open_form(router, ctx, build_custom_id("editor_new_form", kind, values[0]))
    else:
        await _show_template_page(ctx, kind, page_index)


async def _load_template(ctx: CommandContext, kind: Kind, template_key: str) -> NamedRecord:
    """Return the entry whose key is `template_key`, or a blank entry if that is empty."""
    if not template_key:
        return generate_map(MapStyle.BLANK, 0) if kind is Kind.MAP else ENTRY_TYPES[kind.collection]()
    return await entry_lookup.load_entry(ctx, await find_source(ctx, kind, template_key))


def _build_layout(ctx: CommandContext, kind: Kind, template: NamedRecord) -> FormLayout:
    columns = ("name", *_INITIAL_COLUMNS[kind])
    named_template = replace(template, name=template.get_name(ctx.localizer.language))
    return FormLayout(
        ctx.localizer("editor.new", kind=ctx.localizer(f"kind.{kind}")),
        [inputs.build_column_input(named_template, column, ctx.localizer) for column in columns],
    )


async def _load_layout(ctx: CommandContext, kind: Kind, template_key: str) -> FormLayout:
    return _build_layout(ctx, kind, await _load_template(ctx, kind, template_key))


@router.form("editor_new_form", _load_layout)
async def create_entry(ctx: CommandContext, kind: Kind, template_key: str) -> None:
    template = await _load_template(ctx, kind, template_key)
    values = get_changed_values(ctx, _build_layout(ctx, kind, template))
    with attribute_errors_to_input("name"):
        name = names.sanitize_text(get_form_values(ctx).get("name", ""))
    values.pop("name", None)
    entry, rules = replace(template, name=name, ja=""), await get_guild_rulebook(ctx)
    draft = EditTarget(EditorRef(TargetType.LIBRARY, 0), entry, EntrySummary(kind, name), rules)
    entry = entry_edits.validate_entry((await changes.apply_changes(ctx, draft, values)).entry, rules)
    with attribute_errors_to_input("name"):
        await ctx.store.library.add_entries(ctx.guild_id, ctx.user_id, [entry])
    await show_editor(ctx, TargetType.LIBRARY, await find_entry_id(ctx, entry), "")
