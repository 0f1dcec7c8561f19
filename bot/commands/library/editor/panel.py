"""The editor's panel, and the forms that it opens.

A form's `custom_id` holds a hash of its initial values. If they have changed by the time that it is submitted, the
submission is refused. Only changed inputs are applied, so concurrent edits in different sections do not conflict.
"""

from bot.commands.library.editor import changes, inputs
from bot.commands.library.editor.target import EditTarget, load_target, save_target, show_target
from bot.inputs import entry_edits
from bot.inputs.character_lookup import get_unclaimed_character, suggest_own_characters
from bot.interactions.component_dispatch import get_changed_values, get_form_values, get_selected_values
from bot.interactions.context import CommandContext
from bot.interactions.form_input import attribute_errors_to_input
from bot.interactions.router import Router
from bot.views.common.forms import FormLayout
from bot.views.common.menus import hash_value
from rules.core.enums import ABILITIES
from rules.core.errors import UserError
lazy from bot.views.pages import editor
lazy from bot.views.pages.editor import EditorRef, EditorSection, TargetType

router = Router()


@router.command("character editor", character=suggest_own_characters)
async def open_character(ctx: CommandContext, character: str | None = None) -> None:
    await show_editor(ctx, TargetType.CHARACTER, (await get_unclaimed_character(ctx, character)).id, "")


@router.component("editor")
async def show_editor(ctx: CommandContext, target_type: TargetType, target_id: int, form_key: str) -> None:
    await show_target(ctx, await load_target(ctx, EditorRef(target_type, target_id, form_key)))


@router.component("editor_select")
async def select_form(ctx: CommandContext, target_type: TargetType, target_id: int) -> None:
    await show_editor(ctx, target_type, target_id, get_selected_values(ctx)[0])


@router.component("editor_share")
async def set_shared(ctx: CommandContext, entry_id: int, is_shared: bool) -> None:
    await ctx.store.library.set_shared(ctx.guild_id, ctx.user_id, entry_id, shared=is_shared)
    await show_editor(ctx, TargetType.LIBRARY, entry_id, "")


@router.component("editor_ask_remove")
async def prompt_remove_form(ctx: CommandContext, target_type: TargetType, target_id: int, form_key: str) -> None:
    target = await load_target(ctx, EditorRef(target_type, target_id, form_key))
    form = target.sheet.forms[target.form_index]
    await ctx.responder.show_panel(editor.render_remove_prompt(target.ref, form, ctx.localizer))


@router.component("editor_remove")
async def remove_form(
    ctx: CommandContext, target_type: TargetType, target_id: int, form_key: str, form_hash: str
) -> None:
    target = await load_target(ctx, EditorRef(target_type, target_id, form_key))
    if hash_value(target.sheet.forms[target.form_index]) != form_hash:
        raise UserError("library.changed", name=target.entry.name)
    await save_target(ctx, target, target.select_form(entry_edits.remove_form(target.sheet, target.form_index), 0))


async def _build_section_layout(ctx: CommandContext, target: EditTarget, section: EditorSection) -> FormLayout:
    input_names = editor.SECTIONS[type(target.entry)].get(section)
    if input_names is None:
        raise UserError("stale.button")
    title = editor.format_section_title(target.entry, target.form_index, section, ctx.localizer)
    layout = FormLayout(title, await inputs.build_inputs(ctx, target, input_names))
    return layout._replace(custom_id=target.ref.build_custom_id("editor_form", section, _hash_initial_values(layout)))


def _hash_initial_values(layout: FormLayout) -> str:
    return hash_value(layout.initial_values)


async def _load_section_layout(
    ctx: CommandContext, target_type: TargetType, target_id: int, form_key: str, section: EditorSection, _: str
) -> FormLayout:
    return await _build_section_layout(
        ctx, await load_target(ctx, EditorRef(target_type, target_id, form_key)), section
    )


@router.form("editor_form", _load_section_layout)
async def submit_section(
    ctx: CommandContext,
    target_type: TargetType,
    target_id: int,
    form_key: str,
    section: EditorSection,
    initial_hash: str,
) -> None:
    target = await load_target(ctx, EditorRef(target_type, target_id, form_key))
    layout = await _build_section_layout(ctx, target, section)
    if _hash_initial_values(layout) != initial_hash:
        raise UserError("editor.conflict", name=target.entry.name)
    await save_target(ctx, target, await changes.apply_changes(ctx, target, get_changed_values(ctx, layout)))


async def _build_new_form_layout(ctx: CommandContext, target_type: TargetType, target_id: int) -> FormLayout:
    target = await load_target(ctx, EditorRef(target_type, target_id))
    form_inputs = await inputs.build_inputs(ctx, target, ("natural", *ABILITIES))
    return FormLayout(ctx.localizer("editor.add_form"), [inputs.build_form_name_input(ctx.localizer), *form_inputs])


@router.form("editor_add_form", _build_new_form_layout)
async def add_form(ctx: CommandContext, target_type: TargetType, target_id: int) -> None:
    target, values = await load_target(ctx, EditorRef(target_type, target_id)), get_form_values(ctx)
    with attribute_errors_to_input("form_name"):
        edited = changes.add_form(target, values.get("form_name", ""))
    form_values = {name: values.get(name, "") for name in ("natural", *ABILITIES)}
    await save_target(ctx, target, await changes.apply_changes(ctx, edited, form_values))
