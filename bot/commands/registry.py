"""The modules whose commands and components a bot serves."""

import discord

import bot.commands.arena.duel
import bot.commands.arena.ladder
import bot.commands.characters.edit
import bot.commands.characters.import_export
import bot.commands.characters.manage
import bot.commands.characters.party
import bot.commands.characters.portrait
import bot.commands.characters.save_fighter
import bot.commands.characters.speech
import bot.commands.fight.action_panel
import bot.commands.fight.actions
import bot.commands.fight.attack
import bot.commands.fight.attack_panel
import bot.commands.fight.board_menu
import bot.commands.fight.defend
import bot.commands.fight.join_panel
import bot.commands.fight.lifecycle
import bot.commands.fight.log
import bot.commands.fight.manoeuvres.command
import bot.commands.fight.manoeuvres.panel
import bot.commands.fight.movement.command
import bot.commands.fight.movement.driving_panel
import bot.commands.fight.movement.panel
import bot.commands.fight.nudge
import bot.commands.fight.odds
import bot.commands.fight.queue
import bot.commands.fight.status
import bot.commands.fight.timers
import bot.commands.fight.vehicle
import bot.commands.general.check
import bot.commands.general.manual
import bot.commands.general.roll
import bot.commands.general.secret_rolls
import bot.commands.gm.access
import bot.commands.gm.auto
import bot.commands.gm.effects
import bot.commands.gm.forecast
import bot.commands.gm.overrides
import bot.commands.gm.panel
import bot.commands.gm.roster
import bot.commands.gm.suggest
import bot.commands.gm.turns
import bot.commands.library.assignment
import bot.commands.library.edit
import bot.commands.library.editor.create
import bot.commands.library.editor.give_manoeuvre
import bot.commands.library.editor.panel
import bot.commands.library.import_export
import bot.commands.library.manage
import bot.commands.map
import bot.commands.privacy.export
import bot.commands.privacy.manage
import bot.commands.setup.data
import bot.commands.setup.fights
import bot.commands.setup.house_rules
import bot.commands.setup.settings
from bot.interactions.router import Router

GROUP_PERMISSIONS = frozendict(setup=discord.Permissions(manage_guild=True))


def build_router() -> Router:
    return Router(
        bot.commands.arena.ladder.router,
        bot.commands.arena.duel.router,
        bot.commands.characters.edit.router,
        bot.commands.characters.import_export.router,
        bot.commands.characters.manage.router,
        bot.commands.characters.party.router,
        bot.commands.characters.save_fighter.router,
        bot.commands.characters.portrait.router,
        bot.commands.characters.speech.router,
        bot.commands.fight.action_panel.router,
        bot.commands.fight.actions.router,
        bot.commands.fight.attack.router,
        bot.commands.fight.attack_panel.router,
        bot.commands.fight.board_menu.router,
        bot.commands.fight.defend.router,
        bot.commands.fight.join_panel.router,
        bot.commands.fight.lifecycle.router,
        bot.commands.fight.log.router,
        bot.commands.fight.manoeuvres.command.router,
        bot.commands.fight.manoeuvres.panel.router,
        bot.commands.fight.movement.command.router,
        bot.commands.fight.movement.driving_panel.router,
        bot.commands.fight.movement.panel.router,
        bot.commands.fight.nudge.router,
        bot.commands.fight.odds.router,
        bot.commands.fight.queue.router,
        bot.commands.fight.status.router,
        bot.commands.fight.timers.router,
        bot.commands.fight.vehicle.router,
        bot.commands.general.check.router,
        bot.commands.general.manual.router,
        bot.commands.general.roll.router,
        bot.commands.general.secret_rolls.router,
        bot.commands.gm.access.router,
        bot.commands.gm.auto.router,
        bot.commands.gm.effects.router,
        bot.commands.gm.forecast.router,
        bot.commands.gm.overrides.router,
        bot.commands.gm.panel.router,
        bot.commands.gm.roster.router,
        bot.commands.gm.suggest.router,
        bot.commands.gm.turns.router,
        bot.commands.library.assignment.router,
        bot.commands.library.edit.router,
        bot.commands.library.editor.create.router,
        bot.commands.library.editor.give_manoeuvre.router,
        bot.commands.library.editor.panel.router,
        bot.commands.library.import_export.router,
        bot.commands.library.manage.router,
        bot.commands.map.router,
        bot.commands.privacy.manage.router,
        bot.commands.privacy.export.router,
        bot.commands.setup.data.router,
        bot.commands.setup.fights.router,
        bot.commands.setup.house_rules.router,
        bot.commands.setup.settings.router,
    )
