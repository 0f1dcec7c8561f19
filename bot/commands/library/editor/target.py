"""Loads, saves and shows the library entry or character that the editor changes."""

from typing import NamedTuple

from bot.commands.library.manage import load_entry_page, summarize_own_entry
from bot.inputs.rulebook_lookup import get_guild_rulebook
from bot.interactions.context import CommandContext
from bot.store.characters import Character
from rules.core.errors import UserError
from rules.core.record import NamedRecord
from rules.model.rulebook import Rulebook
from rules.model.sheet import Sheet
lazy from bot.views.pages import editor
lazy from bot.views.pages.editor import EditorRef, TargetType
lazy from bot.views.pages.library import CHARACTER_KIND, EntrySummary


class EditTarget(NamedTuple):
    """`entry` is the stored value or an edit of it. `character` is None for a library entry."""

    ref: EditorRef
    entry: NamedRecord
    summary: EntrySummary
    rules: Rulebook
    character: Character | None = None

    @property
    def sheet(self) -> Sheet:
        if not isinstance(self.entry, Sheet):
            raise UserError("stale.button")
        return self.entry

    @property
    def form_index(self) -> int:
        """The index of the selected form. Raise `UserError` if it has been renamed or removed."""
        if not (self.ref.form_key and isinstance(self.entry, Sheet)):
            return 0
        form_keys = list(map(editor.get_form_key, self.entry.forms))
        if self.ref.form_key not in form_keys:
            raise UserError("editor.form_gone")
        return form_keys.index(self.ref.form_key)

    def select_form(self, sheet: Sheet, index: int) -> EditTarget:
        """Return this target with `sheet` as its entry and the form at `index` selected."""
        form_key = editor.get_form_key(sheet.forms[index]) if len(sheet.forms) > 1 else ""
        return self._replace(entry=sheet, ref=self.ref._replace(form_key=form_key))


async def load_target(ctx: CommandContext, ref: EditorRef) -> EditTarget:
    """Load `ref`. Raise `UserError` unless the user owns it and no fight has claimed it."""
    rules = await get_guild_rulebook(ctx)
    if ref.target_type is TargetType.CHARACTER:
        character = await ctx.store.characters.get_character(ctx.guild_id, ctx.user_id, ref.id)
        character.check_unclaimed()
        summary = EntrySummary(CHARACTER_KIND, character.sheet.name, ctx.user_id)
        return EditTarget(ref, character.sheet, summary, rules, character)
    summary = await summarize_own_entry(ctx, ref.id)
    return EditTarget(ref, await ctx.store.library.get_entry(ctx.guild_id, ctx.user_id, ref.id), summary, rules)


async def save_target(ctx: CommandContext, original: EditTarget, edited: EditTarget) -> None:
    """Save and show `edited`. Raise `UserError` if the stored value is no longer that of `original`."""
    if original.character:
        await ctx.store.characters.save_sheets([(original.character, edited.sheet)])
    else:
        await ctx.store.library.save_entry(ctx.guild_id, ctx.user_id, original.ref.id, original.entry, edited.entry)
    await show_target(ctx, edited._replace(summary=edited.summary._replace(name=edited.entry.name)))


async def show_target(ctx: CommandContext, target: EditTarget) -> None:
    page = await load_entry_page(ctx, target.rules, target.summary, target.entry)
    await ctx.responder.show_panel(
        editor.render_editor(page, target.ref, target.summary, target.entry, target.form_index, ctx.localizer)
    )
