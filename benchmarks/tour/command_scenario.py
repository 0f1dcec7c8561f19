"""A scripted scenario in one guild that uses every command, autocomplete, button, menu and modal."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import cycle
from typing import NamedTuple

import discord
from msgspec import structs

from benchmarks.timing_client import COMMANDS, TimingClient
from benchmarks.tour.aftermath_scenario import run_aftermath_commands
from benchmarks.tour.attack_panel_scenario import run_attack_panel_commands
from benchmarks.tour.chase_scenario import run_chase_commands
from benchmarks.tour.editor_scenario import run_editor_commands, run_house_rule_form
from benchmarks.tour.gm_panel_scenario import run_gm_panel
from benchmarks.tour.manoeuvre_scenario import run_manoeuvre_commands
from benchmarks.tour.map_scenario import run_map_commands
from benchmarks.tour.match_scenario import run_match_commands
from benchmarks.tour.move_scenario import run_move_commands
from benchmarks.tour.post_scenario import run_post_commands
from benchmarks.tour.roleplay_scenario import run_roleplay_commands
from bot.formats.ccfolia import write_ccfolia
from bot.formats.exporting import write_characters, write_library
from bot.store.characters import MAX_CHARACTERS
from bot.store.library import MAX_ENTRIES
from fake_discord.interactions import Role, User, Value
from fake_discord.payloads import MEMBER_PERMISSIONS, UserContext
from rules.core import limits
from rules.core.record import NamedRecord
from rules.model import catalogue
from rules.model.catalogue import Catalogue


class ScenarioSize(NamedTuple):
    """`party` is how many of the fighters are saved characters. `padding` is appended to names to lengthen them."""

    fighters: int
    party: int
    characters: int
    library: int
    padding: str


SMALL = ScenarioSize(8, 2, 4, 5, "")
LARGE = ScenarioSize(limits.MAX_FIGHTERS, 20, MAX_CHARACTERS, MAX_ENTRIES, "・黄昏の*騎士団* of the Dusk")
_MANAGER_PERMISSIONS = MEMBER_PERMISSIONS | discord.Permissions(manage_guild=True).value
EXEMPT_CASES = {
    "[library_encoding] (cp932)",
    "[character_encoding] (cp932)",
    "[tables_encoding] (cp932)",
    "/arena",
    "[arena]",
    "[arena_as]",
    "[next_stage]",
    "[gm_forecast]",
    "[gm_suggest]",
    "[gm_volley]",
    "/gm forecast",
    "/gm suggest",
    "/gm volley (10)",
    "/gm volley (a side)",
    "[volley] (10)",
    "/gm undo (volley of a side)",
    "[character_paste] (form)",
    "/privacy show",
    "[privacy_erase]",
    "[erase]",
}
"""Timed but exempt from the latency goal, like images and files.

Volleys and new arena stages run a search. A pasted character is a file import. `/privacy` searches every stored fight,
and an erasure rewrites the database file before it responds.
"""
_HIGH_THRESHOLDS = "1 4 8 200 400 800"


class CommandScenario:
    def __init__(self, client: TimingClient, gm: UserContext, size: ScenarioSize) -> None:
        self.client, self.size = client, size
        self.run_command, self.click_button = client.run_command, client.click_button
        self.select_option, self.submit_modal = client.select_option, client.submit_modal
        self.gm = replace(gm, permissions=_MANAGER_PERMISSIONS)
        self.player, self.guest = (replace(gm, user_id=gm.user_id + (number << 22)) for number in (1, 2))
        self.hero, self.gunner, self.raider = map(self.pad_name, ("Hero", "Gunner", "Raider"))
        self.raider_count = size.fighters - size.party - 2
        self.enemy, self.driver = f"{self.raider} 1", f"{self.raider} 2"

    def pad_name(self, name: str) -> str:
        return name + self.size.padding

    def _create_copies[L: NamedRecord](self, originals: Sequence[L], name: str, count: int) -> tuple[L, ...]:
        numbered = zip(range(count), cycle(originals))
        return tuple(
            structs.replace(original, name=self.pad_name(f"{name}{number}"), ja="") for number, original in numbered
        )

    def list_phases(self) -> Sequence[Callable[[], Awaitable[None]]]:
        return (
            self._run_library_commands,
            partial(run_editor_commands, self.client, self.gm),
            self._run_character_commands,
            self._run_lobby_commands,
            self._run_attack_commands,
            self._run_action_commands,
            partial(run_roleplay_commands, self.client, self.gm, self.player, self.hero, self.raider, self.enemy),
            partial(run_post_commands, self.client, self.gm, self.player, self.hero, self.enemy),
            partial(run_attack_panel_commands, self.client, self.gm, self.player, self.hero, self.gunner),
            self._run_panels,
            self._run_opponent_commands,
            self._run_gm_commands,
            self._run_reference_commands,
            self._run_vehicle_commands,
            self._run_post_fight_commands,
            partial(run_aftermath_commands, self.client, self.gm, self.guest),
            partial(run_gm_panel, self.client, self.gm, self.player, self.guest, self.size.fighters),
            partial(run_map_commands, self.client, self.guest, self.player, self.size.fighters),
            partial(run_move_commands, self.client, self.gm, self.player, self.size.fighters),
            partial(run_manoeuvre_commands, self.client, self.gm, self.player, self.size.fighters),
            # A match has the same size in both scenarios, and rating its stages takes seconds.
            *([partial(run_match_commands, self.client, self.player, self.guest)] if self.size is SMALL else []),
            self._run_privacy_commands,
            self._run_setup_commands,
        )

    async def run_and_undo(self, user: UserContext, path: str, note: str = "", /, **options: Value) -> None:
        """Run a command and undo it, so that the rest of the scenario does not depend on its dice."""
        await self.run_command(user, path, note, **options)
        await self.undo_step()

    async def undo_step(self, note: str = "") -> None:
        await self.run_command(self.gm, "gm undo", note)

    async def _upload_legacy_file(self, user: UserContext, path: str, route: str, text: str) -> None:
        """Upload `text` in an ambiguous encoding, and answer the question about it."""
        await self.run_command(
            user, path, "ambiguous", file=self.client.fake_discord.api.add_upload("upload.txt", text.encode("cp932"))
        )
        await self.click_button(user, route, "cp932")

    async def _run_library_commands(self) -> None:
        gm, run_command, builtin_catalogue = self.gm, self.run_command, catalogue.get_builtin_catalogue()
        copy_count = (self.size.library - 1) // 2
        npcs = self._create_copies(builtin_catalogue.npcs, "Npc", copy_count)
        weapons = self._create_copies(builtin_catalogue.weapons, "Arm", copy_count)
        data = write_library(Catalogue(npcs=npcs, weapons=weapons), "json", "en")
        await run_command(gm, "library import", file=self.client.fake_discord.api.add_upload("library.json", data))
        await self._upload_legacy_file(gm, "library import", "library_encoding", "name\n翔\n")
        await run_command(gm, "library delete", name="翔")
        await self.click_button(gm, "library_delete")
        await run_command(gm, "library create", kind="npc", name="Brute", from_="Thug", weapon="axe", armour="leather")
        await run_command(gm, "library edit", name="Brute", field="brawl", value="9")
        await run_command(gm, "library edit", "armour", name="Brute", field="armour", value="mail")
        await run_command(gm, "library show", name="Brute")
        await run_command(gm, "library share", name="Brute")
        await run_command(gm, "library list")
        if self.size is LARGE:
            await self.click_button(gm, "library_page")
        await run_command(gm, "library export", format="csv")
        await run_command(gm, "library delete", name="Brute")
        await self.click_button(gm, "library_delete")

    async def _run_character_commands(self) -> None:
        player, run_command, hero = self.player, self.run_command, self.hero
        ready_made = catalogue.get_builtin_catalogue().ready_made
        sheets = self._create_copies(ready_made, "Pc", self.size.characters - 3)
        file = self.client.fake_discord.api.add_upload("characters.json", write_characters(sheets, "json", "en"))
        await run_command(player, "character import", file=file)
        await self._upload_legacy_file(player, "character import", "character_encoding", "name\n翔\n")
        await run_command(player, "character delete", character="翔")
        await self.click_button(player, "character_delete")
        await run_command(
            player, "character create", name=hero, brawl=8, weapon="sword, bow, shield", thresholds=_HIGH_THRESHOLDS
        )
        await run_command(player, "character create", name=self.gunner, shoot=8, weapon="assault rifle", spare="none")
        await run_command(player, "character edit", character=hero, acrobatics=4, abilities="stealth 3", armour="mail")
        await run_command(player, "character equip", character=hero, weapon="knife")
        await run_command(player, "character form", character=hero, name="Wolf", brawl=9, natural="bite")
        await run_command(player, "character use", character=hero)
        await run_command(player, "character list")
        await run_command(player, "character show")
        await run_command(player, "character editor")
        await run_command(player, "character rest", days=1)
        await run_command(player, "character export", format="csv")
        await self.submit_modal(player, await run_command(player, "character create", "blank"), name="Spare")
        pasted = write_ccfolia(structs.replace(ready_made[0], name="Spare", ja=""))
        await self.submit_modal(
            player, await run_command(player, "character import", "paste", replace=True), text=pasted
        )
        await run_command(player, "character delete", character="Spare")
        await self.click_button(player, "character_delete")

    async def _run_lobby_commands(self) -> None:
        gm, run_command, size = self.gm, self.run_command, self.size
        await run_command(gm, "fight start", title=self.pad_name("The ford"))
        await self.click_button(self.player, "join")
        await self.select_option(self.player, "play_as", label=self.hero)
        await run_command(self.player, "fight join", character=self.gunner)
        await run_command(gm, "gm suggest", difficulty="easy")
        await self.click_button(gm, "add_suggested")
        await self.undo_step()
        for index in range(size.party - 2):
            other_player = replace(self.player, user_id=self.guest.user_id + ((index + 1) << 22))
            await run_command(
                other_player, "character create", "copy", name=self.pad_name(f"Pc{index}"), from_="Duellist"
            )
            await run_command(other_player, "fight join")
        raider_options = {"name": self.raider, "template": "Bandit", "thresholds": _HIGH_THRESHOLDS}
        await run_command(gm, "gm add", "a side", **raider_options, count=self.raider_count, position=1)
        await run_command(gm, "gm add", name=self.pad_name("Lurker"), template="Sniper", hidden=True)
        await run_command(gm, "gm set", "a side", target="players", field="position", value="0")
        await run_command(gm, "gm damage", "a side", target="enemies", power=6, part="torso")
        await self.run_and_undo(gm, "gm begin", first="players")
        await self.click_button(gm, "begin")
        await run_command(gm, "gm next")
        await self.undo_step()
        for route in ("decline", "admit"):
            await run_command(self.guest, "fight join", "on the spot", name="Guest", brawl=5, weapon="club")
            await self.click_button(gm, route)
        await self.run_and_undo(self.guest, "fight leave")
        await run_command(gm, "fight board")

    async def _run_attack_commands(self) -> None:
        gm, player, run_command, enemy = self.gm, self.player, self.run_command, self.enemy
        gunner_options: dict[str, Value] = {"as_": self.gunner, "target": enemy, "distance": 20}
        await run_command(player, "attack", as_=self.hero, target=enemy, aim="right arm")
        await self.click_button(player, "details")
        await self.undo_step()
        await self.run_and_undo(gm, "gm redo")
        await self.run_and_undo(player, "attack", "burst", **gunner_options, mode="burst")
        await self.run_and_undo(player, "attack", "full auto", **gunner_options, bullets=30, target2=self.driver)
        await self.client.run_rejected_command(player, "attack", "misspelt", as_=self.hero, target=f"x{enemy}x")
        await self.click_button(player, "menu")
        await self.click_button(player, "nudge")
        await self.client.click_turn_button(gm, "next")
        await run_command(gm, "attack", "prompted", as_=enemy, target=self.hero)
        await run_command(gm, "fight board")
        await self.click_button(player, "guard")
        await self.click_button(player, "defend", "dodge")
        await self.undo_step()
        await self.run_and_undo(player, "defend", how="parry")
        await self.undo_step()
        await run_command(gm, "gm set", "a side", target="players", field="standing_order", value="best")
        await run_command(gm, "gm volley", "10", count=10)
        await self.click_button(gm, "details", note="volley of 10")
        await self.undo_step("volley of 10")
        await run_command(gm, "gm away", "a side", target="enemies")
        await self.undo_step("a side")
        await run_command(gm, "gm volley", "a side", count=max(1, self.raider_count - 10))
        await self.client.click_turn_button(gm, "volley", note="10")
        await self.undo_step("volley of 10")
        await self.undo_step("volley of a side")
        await run_command(gm, "gm undo", "2", steps=2)

    async def _run_action_commands(self) -> None:
        player, run_command, run_and_undo, hero = self.player, self.run_command, self.run_and_undo, self.hero
        await run_command(self.gm, "gm set", target=self.gunner, field="loaded", value="0")
        await run_and_undo(player, "do reload", as_=self.gunner)
        await self.client.run_rejected_command(player, "attack", "unloaded", as_=self.gunner, target=self.enemy)
        await self.click_button(player, "mend")
        await run_command(self.gm, "gm undo", "2", steps=2)
        await run_command(player, "do draw", as_=hero, weapon="bow")
        await run_command(self.gm, "gm set", target=hero, field="acted", value="no")
        await run_command(self.gm, "gm set", target=hero, field="loaded", value="0")
        await run_command(player, "do nock", as_=hero)
        await run_command(self.gm, "gm undo", "4", steps=4)
        await run_command(player, "do drop", as_=hero, weapon="sword")
        await run_and_undo(player, "do pickup", as_=hero)
        await self.undo_step()
        await run_and_undo(player, "do posture", as_=hero, posture="prone")
        await run_and_undo(player, "do cover", as_=hero, cover="partial")
        await run_and_undo(player, "do transform", as_=hero, form="Wolf")
        await run_and_undo(player, "do other", as_=hero, text="Kicks the door")
        for path, command in COMMANDS.items():
            option_names = [option.name for option in command.parameters]
            is_simple_action = path.startswith("do ") and option_names == ["as_", "say"]
            # Reloading and nocking need an empty weapon, and are measured above.
            if is_simple_action and path not in ("do reload", "do nock"):
                await run_and_undo(player, path, as_=hero)
        await run_and_undo(player, "move", as_=hero, toward=self.enemy, metres=1)
        await run_and_undo(player, "check", as_=hero, ability="stealth", against=self.enemy, their_ability="acrobatics")
        await run_command(player, "check", "secret", as_=hero, ability="brawl", difficulty=3, secret=True)
        await self.click_button(player, "reveal")

    async def _run_panels(self) -> None:
        gm, player, click_button, select_option = self.gm, self.player, self.click_button, self.select_option
        await self.run_command(gm, "gm set", target=self.enemy, field="cover", value="partial")
        await self.run_command(gm, "fight board")
        await click_button(player, "attack")
        await select_option(player, "draft", "by", label=self.gunner)
        await select_option(player, "draft", "at", label=self.enemy)
        await self.submit_modal(player, await click_button(player, "draft", "wall"), durability="2")
        await select_option(player, "draft", "aim", index=1)
        await select_option(player, "draft", "use", label="30")
        await click_button(player, "draft", "go")
        await self.run_command(gm, "gm undo", "2", steps=2)
        await click_button(player, "other")
        await select_option(player, "deed", "fighter", label=self.gunner)
        await self.submit_modal(player, await select_option(player, "deed", "deeds", index=-3), text="Shouts a warning")
        await self.undo_step()
        await self.run_command(gm, "fight board")
        await click_button(player, "other")
        await select_option(player, "deed", "moves")
        await self.undo_step()
        await self.run_command(gm, "fight board")
        await click_button(player, "pass")
        await select_option(player, "passer")
        await self.run_command(gm, "gm next")
        await click_button(gm, "attack", note="GM")
        await click_button(gm, "other", note="GM")
        await self.run_command(gm, "gm undo", "2", steps=2)
        for user in (gm, player):
            await self.run_command(user, "status", "everyone")
            await click_button(user, "status")
        await select_option(player, "look")
        await click_button(player, "roll_call")
        await self.run_command(player, "status", fighter=self.hero)

    async def _run_gm_commands(self) -> None:
        gm, run_and_undo, enemy, guest = self.gm, self.run_and_undo, self.enemy, User(self.guest.user_id)
        await run_and_undo(gm, "gm damage", target=enemy, power=9, type="cutting")
        await run_and_undo(gm, "gm set", "weapon", target=enemy, field="weapon", value="axe")
        await run_and_undo(gm, "gm heal", target=enemy)
        await self.run_command(gm, "gm effect", target=enemy, name="Blessed", modifier=2, rounds=3)
        await run_and_undo(gm, "gm effect", "ended", target=enemy, name="Blessed")
        await run_and_undo(gm, "gm away", target=enemy)
        await run_and_undo(gm, "gm reveal")
        await run_and_undo(gm, "gm remove", target=enemy)
        await run_and_undo(gm, "gm scene", surface="snow", weather="rain")
        await run_and_undo(gm, "gm scene", "light", light="dark")
        await run_and_undo(gm, "gm set", "neutral", target=enemy, field="side", value="Neutral")
        assignee = replace(self.guest, user_id=self.guest.user_id + 1)
        await self.run_command(gm, "gm assign", fighter=enemy, user=User(assignee.user_id))
        await self.client.run_rejected_command(assignee, "library show", "restricted", name="Bandit")
        await self.click_button(assignee, "hand_back")
        await self.run_command(gm, "gm share", user=guest)
        await self.run_command(gm, "gm assign", fighter=enemy, user=guest)
        await self.run_command(gm, "gm kick", user=guest)
        await self.run_command(gm, "setup timers", defence_timer=600, turn_timer=600)
        await self.run_command(gm, "gm pause")

    async def _run_vehicle_commands(self) -> None:
        gm, player, run_command, run_and_undo, hero = (
            self.gm,
            self.player,
            self.run_command,
            self.run_and_undo,
            self.hero,
        )
        player_vehicle, enemy_vehicle = self.pad_name("Van"), self.pad_name("Car")
        await run_command(gm, "gm vehicle", model="car", name=enemy_vehicle, driver=self.driver, speed=60, position=30)
        await run_command(gm, "gm vehicle", model="van", name=player_vehicle, position=0)
        await run_command(player, "vehicle board", as_=hero, vehicle=player_vehicle, drive=True)
        await run_command(gm, "gm set", target=hero, field="acted", value="no")
        await run_and_undo(player, "vehicle load", as_=hero, ep=5)
        await run_and_undo(player, "vehicle overtake", as_=hero)
        await run_and_undo(player, "vehicle leave", as_=hero)
        await run_command(player, "vehicle speed", as_=hero, speed=20)
        await run_and_undo(player, "vehicle drive", as_=hero, against=enemy_vehicle)
        await run_chase_commands(self.client, gm, player, hero, self.gunner, enemy_vehicle)
        await run_and_undo(player, "attack", "vehicle", as_=self.gunner, target=enemy_vehicle, mode="burst")
        await run_command(gm, "gm damage", "vehicle", target=enemy_vehicle, power=1000)
        await self.click_button(gm, "crash")

    async def _run_opponent_commands(self) -> None:
        """It is the players' turn throughout, so that no automatic step changes the rest of the scenario."""
        gm, run_command = self.gm, self.run_command
        await run_command(gm, "gm auto", side="enemies", level="hard")
        await run_command(gm, "gm pause", "auto")
        await self.click_button(gm, "resume")
        await run_command(gm, "gm auto", "off", level="off")

    async def _run_reference_commands(self) -> None:
        player, run_command = self.player, self.run_command
        gunner_options: dict[str, Value] = {"as_": self.gunner, "target": self.enemy, "distance": 20}
        await run_command(player, "odds", as_=self.hero, target=self.enemy)
        await run_command(player, "odds", "burst", **gunner_options, mode="burst")
        await run_command(player, "odds", "full auto", **gunner_options, bullets=30, target2=self.driver)
        await run_command(self.gm, "odds", "GM", as_=self.hero, target=self.enemy, aim="head")
        await run_command(player, "roll", dice="3d6+2")
        await run_command(player, "roll", "secret", dice="100d100", secret=True)
        await run_command(player, "roll", "one die", dice="1d100")
        await run_command(player, "roll", "repeats", dice="x6 4d6ro1kh3 + 1d4 [frost] >= 12")
        await run_command(player, "help")
        await self.select_option(player, "help", index=1)
        await run_command(player, "rules")
        await self.select_option(player, "rules", index=2)

    async def _run_post_fight_commands(self) -> None:
        gm, run_command, hero = self.gm, self.run_command, self.hero
        await run_command(gm, "gm set", "a side", target="players", field="wounds", value="serious")
        await run_command(
            gm, "gm set", target=self.gunner, field="disabled", value="left arm, right arm, left leg, right leg"
        )
        for name in (hero, self.gunner):
            await run_command(gm, "gm set", target=name, field="wounds", value="dying")
        await run_command(gm, "gm set", "a side", target="enemies", field="out", value="yes")
        await run_command(gm, "fight board")
        await self.click_button(gm, "end")
        await run_command(gm, "gm end")
        await self.click_button(gm, "finish")
        await self.undo_step("reopening")
        await run_command(gm, "gm redo", "ending")
        await self.click_button(gm, "log")
        await self.click_button(gm, "log_as")
        await run_command(gm, "fight log")
        await run_command(gm, "party treat", character=self.gunner)
        await self.click_button(gm, "treat")
        await self.click_button(gm, "days")
        await self.click_button(gm, "days_pass", "1")
        await self.click_button(gm, "days")
        await self.submit_modal(gm, await self.click_button(gm, "days_other"), days="1")
        await run_command(gm, "party show")
        await run_command(gm, "party days", days=30)
        await run_command(gm, "party restock")
        await run_command(gm, "party drop", character=self.gunner)
        await run_command(self.player, "character withdraw", character=hero)

    async def _run_privacy_commands(self) -> None:
        await self.run_command(self.player, "privacy show")
        await self.run_command(self.player, "privacy export")
        for route in ("privacy_keep", "privacy_erase"):
            await self.run_command(self.player, "privacy erase")
            await self.click_button(self.player, route)

    async def _run_setup_commands(self) -> None:
        gm, run_command = self.gm, self.run_command
        await run_command(gm, "fight start")
        await run_command(replace(self.guest, permissions=_MANAGER_PERMISSIONS), "setup takeover")
        await run_command(gm, "setup close")
        await run_command(gm, "setup show")
        await run_command(gm, "setup language", language="ja")
        await run_command(gm, "setup role", role=Role(gm.guild_id))
        await run_command(gm, "setup reactions", enabled=True)
        await run_command(gm, "setup narration", enabled=True)
        await run_command(gm, "setup numbers", numbers="open")
        await run_command(gm, "setup rules", unaimed="random")
        await run_house_rule_form(self.client, gm)
        download = await run_command(gm, "setup tables", "download", download="present")
        tables_file = download.messages[0].body["files"][0]
        await run_command(
            gm, "setup tables", file=self.client.fake_discord.api.add_upload(tables_file.filename, tables_file.data)
        )
        await self._upload_legacy_file(gm, "setup tables", "tables_encoding", '[ordinary]\nnatural = [{name = "牙"}]')
        await run_command(gm, "setup export")
        await run_command(gm, "setup erase")
        await self.click_button(gm, "spare")
        await run_command(gm, "setup erase")
        await self.click_button(gm, "erase")


async def time_long_fight_commands(client: TimingClient, gm: UserContext) -> None:
    """Time the commands whose cost could depend on the length of the history."""
    for path in ("gm undo", "gm redo", "fight board"):
        await client.run_command(gm, path, "long fight")


async def time_slow_commands(client: TimingClient, gm: UserContext) -> None:
    """Time the commands that take seconds in the long fight. Call this only once per run."""
    await client.run_command(gm, "fight log", "long fight")
    await client.run_command(replace(gm, permissions=_MANAGER_PERMISSIONS), "setup export", "long fight")
    await client.run_command(gm, "gm heal", "a side", target="players, enemies")
    await client.run_command(gm, "gm forecast")
