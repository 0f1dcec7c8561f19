"""Times the editor panel and the form for house rules."""

from benchmarks.timing_client import TimingClient
from fake_discord.payloads import UserContext


async def run_editor_commands(client: TimingClient, user: UserContext) -> None:
    """Create an NPC with two forms in the editor, and delete it."""
    await client.run_command(user, "library list")
    await client.select_option(user, "library_kind", index=1)
    await client.select_option(user, "library_open")
    await client.run_command(user, "library list")
    await client.click_button(user, "editor_start")
    await client.select_option(user, "editor_kind")
    await client.submit_modal(user, await client.select_option(user, "editor_template"), name="Baron")
    await client.run_command(user, "library editor", name="Baron")
    await client.submit_modal(user, await client.click_button(user, "editor_form", "weapons"), other_weapons="axe")
    await client.submit_modal(user, await client.click_button(user, "editor_add_form"), form_name="giant")
    await client.select_option(user, "editor_select", index=-1)
    await client.click_button(user, "editor_ask_remove")
    await client.click_button(user, "editor")
    await client.click_button(user, "editor_ask_remove")
    for route in ("editor_remove", "editor_share", "library_ask_delete", "library_delete"):
        await client.click_button(user, route)
    await _run_manoeuvre_editor(client, user)


async def _run_manoeuvre_editor(client: TimingClient, user: UserContext) -> None:
    """Create a manoeuvre, edit it, put it on an NPC, take it off, and delete it."""
    await client.run_command(user, "library create", "manoeuvre", kind="manoeuvre", name="Gale", effects="blow 9")
    await client.run_command(user, "library edit", "effects", name="Gale", field="effects", value="blow 9, push 2")
    await client.click_button(user, "editor")
    form = await client.click_button(user, "editor_form", "effects")
    await client.submit_modal(user, form, effects="blow 9 cutting, -2 attacks 2 rounds", added_effects=["prone"])
    form = await client.click_button(user, "editor_give_form")
    assert form.reply
    newest_npc = form.reply["data"]["components"][0]["component"]["options"][0]
    await client.submit_modal(user, form, npcs=[newest_npc["value"]])
    await client.run_command(
        user, "library edit", "manoeuvres", name=newest_npc["label"], field="manoeuvres", value="Gale, Howl"
    )
    await client.click_button(user, "editor")
    await client.submit_modal(user, await client.click_button(user, "editor_form", "manoeuvres"), manoeuvre_menu=[])
    await client.run_command(user, "library delete", name="Gale")
    await client.click_button(user, "library_delete")


async def run_house_rule_form(client: TimingClient, manager: UserContext) -> None:
    await client.run_command(manager, "setup rules", "show")
    form = await client.click_button(manager, "house_rules_form")
    await client.submit_modal(manager, form, auto_max="6")
