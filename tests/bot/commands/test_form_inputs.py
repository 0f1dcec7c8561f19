"""Forms that `Router.form` declares: every input type is read, and is restored after a refusal."""

import pytest

from bot.interactions.component_dispatch import get_form_selections, get_form_values
from bot.interactions.form_input import attribute_errors_to_input
from bot.interactions.router import Router
from bot.transport.conversion import build_view
from bot.views.common import message
from bot.views.common.forms import FormLayout
from bot.views.common.layout import build_text
from bot.views.common.message import MenuOption
from rules.core.errors import UserError
from tests.support.forms import get_initial_values

SUBMITTED_VALUES = {"text": "", "menu": ["1", "2"], "radio": "2", "group": ["0"], "checkbox": False}


async def build_layout(ctx, option_count: int):
    await ctx.get_gm_context()
    options = [MenuOption(f"*Option {index}", str(index), is_selected=index == 1) for index in range(option_count)]
    inputs = [
        message.build_text_input("text", ctx.localizer("field.name"), value="initial"),
        message.build_select_input("menu", ctx.localizer("header.gear"), options, max_values=25),
        message.build_radio_input("radio", "Radio", options),
        message.build_checkbox_group("group", "Group", options, description="Description"),
        message.build_checkbox("checkbox", "Checkbox", is_checked=True),
    ]
    return FormLayout("Title", inputs if option_count > 2 else [build_text("Text"), inputs[0]])


@pytest.fixture
async def submissions(game):
    """Post the buttons of a form that refuses an empty text, and return the list of its accepted submissions."""
    router, accepted = Router(game.env.bot.router), []

    @router.form("sample_form", build_layout)
    async def submit_form(ctx, option_count: int):
        await ctx.get_gm_context()
        with attribute_errors_to_input("menu"):
            if "text" not in get_form_values(ctx):
                raise UserError("stale.button")
        accepted.append((get_form_values(ctx), get_form_selections(ctx, "menu")))
        await ctx.send_ephemeral("Accepted")

    game.env.bot.router = router
    await game.gm("fight start")
    rows = message.build_rows(*(message.build_button(f"Open {count}", f"sample_form:{count}") for count in (2, 3)))
    await game.env.bot.get_channel(game.channel.id).send("Forms", view=build_view(rows))
    return accepted


async def test_every_input_type_is_read(game, submissions):
    form = await game.gm.click_button("Open 3")
    initial_values = {"text": "initial", "menu": ["1"], "radio": "1", "group": ["1"], "checkbox": True}
    assert get_initial_values(form) == initial_values
    await game.gm.submit_form(form, text="a", menu=["0", "2"], radio="2", checkbox=True)
    await game.gm.submit_form(await game.gm.click_button("Open 2"), text="b")
    expected_values = {"text": "a", "menu": "0\n2", "radio": "2", "checkbox": "✓"}
    assert submissions == [(expected_values, ["0", "2"]), ({"text": "b"}, [])]


@pytest.mark.parametrize("locale", ["en-US", "ja"])
async def test_refusal_restores_selections_and_cleared_inputs(game, submissions, locale):
    refused = await game.gm.submit_form(await game.gm.click_button("Open 3"), **SUBMITTED_VALUES)
    assert "Check the box **weapons**." in refused.error and r"\*Option 1, \*Option 2" in refused.error
    assert get_initial_values(await game.gm.set_locale(locale).click_button("Reopen")) == SUBMITTED_VALUES


async def test_input_is_kept_while_the_layout_builder_refuses(game, submissions):
    form = await game.gm.click_button("Open 3")
    await game.gm("gm end")
    await game.gm.click_button("End")
    assert "No fight is open" in (await game.gm.submit_form(form, **SUBMITTED_VALUES)).error
    await game.gm("fight start")
    assert get_initial_values(await game.gm.click_button("Reopen")) == SUBMITTED_VALUES


async def test_layout_builder_authorizes_the_user(game, submissions):
    refused = await game.aki.click_button("Open 3")
    assert "GM" in refused.error and refused.result.modal is None
