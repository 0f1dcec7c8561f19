"""/fight log: the replay as a web page and as Markdown."""

import re
from html.parser import HTMLParser

import pytest
from markdown_it import MarkdownIt
from sqlalchemy import insert, select, update

from bot.interactions import file_chunks
from bot.store import schema
from bot.store.fights import log_reader
from tests.support.game import read_files

FORMATS = ["html", "md"]


class ParsedLog(HTMLParser):
    """The text, tags, links and headings of a log file. Markdown is first rendered to HTML."""

    def __init__(self, name, data):
        super().__init__()
        self.source, self.text, self.tags, self.links, self.headings = data.decode(), "", [], [], []
        self.feed(MarkdownIt("gfm-like").render(self.source) if name.endswith(".md") else self.source)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.links += [value for name, value in attributes if name in ("href", "src")]

    def handle_data(self, data):
        if self.lasttag != "style":
            self.text += data
        if self.lasttag == "h2" and data.strip():
            self.headings.append(data.partition("·")[0].strip())


async def download_log(user, **options):
    response = await user("fight log", **options)
    assert not response.public
    ((name, data),) = (await read_files(response)).items()
    return ParsedLog(name, data)


@pytest.mark.parametrize("log_format", FORMATS)
@pytest.mark.parametrize(
    ("language", "headings", "expected_lines"),
    [
        (
            "en",
            ["Before the fight", "Round 1", "Round 2", "Aftermath", "How they stand"],
            ["Aki → Bandit 1 · sword at the right arm", "🎲 12", "brawl 5, far arm −4", "GM · Aki · brawl: 5 → 7"],
        ),
        (
            "ja",
            ["戦闘準備", "ラウンド1", "ラウンド2", "戦闘後", "参加者の状態"],
            ["剣で右腕を狙う", "🎲 12", "格闘 5、遠い腕 −4", "右腕が使えなくなった"],
        ),
    ],
)
async def test_log_is_grouped_by_round(game, dice, log_format, language, headings, expected_lines):
    game.gm.set_locale(language)
    await game.start_skirmish()
    dice.queue_rolls(attack=12)
    await game.aki("attack", target="Bandit 1", aim="right arm")
    await game.gm("gm set", target="Aki", field="brawl", value="7")
    await game.gm("gm next")
    await game.gm("gm next")
    await game.admin("setup close")

    page = await download_log(game.gm, format=log_format)

    assert page.headings == headings
    assert [line for line in expected_lines if line not in page.text] == []
    assert "Admin" in page.text and "<@" not in page.text and "**" not in page.text


@pytest.mark.parametrize("log_format", FORMATS)
async def test_user_text_is_escaped(game, log_format):
    names = [
        "<script>alert(1)</script>",
        "**x",
        "[a](https://example.com)",
        "# x",
        "<@1> @everyone",
        "a\\",
        "`b` ~~c~~",
    ]
    names += ["1) &amp; {{ 7*7 }}", "www.example.com", "- _d_"]
    await game.gm("fight start", title="</title><img src=x> *t*")
    for name in names:
        await game.gm("gm add", name=name, side=name)
        await game.gm("gm damage", target=name, power=3)

    page = await download_log(game.aki, format=log_format)

    assert "</title><img src=x> *t*" in page.text
    assert [name for name in names if f"💥 {name} · crushing" not in page.text] == []
    assert not {"script", "img", "code", "s", "em", "ol"} & set(page.tags) and page.tags.count("h1") == 1
    assert not page.links


@pytest.mark.parametrize("log_format", FORMATS)
async def test_player_log_omits_hidden_steps(game, dice, log_format, monkeypatch):
    monkeypatch.setattr(log_reader, "BATCH_SIZE", 3)
    await game.start_skirmish(acrobatics=37)
    dice.queue_rolls(attack=5)
    await game.aki("attack", target="Bandit 1")
    before = await download_log(game.aki, format=log_format)

    await game.gm("gm add", name="Lurker", side="Shadows", hidden=True)
    await game.gm("gm set", target="Bandit 2", field="brawl", value="73")
    await game.gm("gm damage", target="Lurker", power=3)
    await game.gm("gm undo")
    await game.gm("gm redo")
    assert (await download_log(game.aki, format=log_format)).source == before.source

    await game.gm("gm end")
    await game.gm.click_button("End the fight")
    secrets = ["Lurker", "Shadows", "acrobatics 37", "→ 73", "takes back"]
    player_log, gm_log = await download_log(game.aki, format=log_format), await download_log(game.gm, format=log_format)
    assert [secret for secret in secrets if secret in player_log.text] == []
    assert [secret for secret in secrets if secret not in gm_log.text] == []
    assert "🎲 5" in player_log.text


async def test_undo_count_includes_only_visible_steps(game):
    await game.start_skirmish()
    await game.aki("do pass")
    await game.gm("gm add", name="Lurker", hidden=True)
    await game.gm("gm undo", steps=2)

    assert "takes back a step" in (await download_log(game.aki)).text
    assert "takes back 2 steps" in (await download_log(game.gm)).text


async def test_open_numbers_apply_per_step(game):
    await game.start_skirmish()
    await game.gm("gm set", target="Bandit 1", field="brawl", value="71")
    await game.admin("setup numbers", numbers="open")
    await game.gm("gm set", target="Bandit 2", field="brawl", value="82")
    await game.admin("setup numbers", numbers="hidden")

    text = (await download_log(game.aki)).text

    assert "→ 82" in text and "→ 71" not in text


@pytest.mark.parametrize("log_format", FORMATS)
async def test_undone_steps_are_kept_and_marked(game, log_format):
    await game.start_skirmish()
    await game.gm("gm next")
    await game.gm("gm next")
    await game.gm("gm undo")

    undone = await download_log(game.aki, format=log_format)
    assert re.search(r"Taken back\s*⏱ 10 seconds pass. Round 2", undone.text) and "Round 2" not in undone.headings

    await game.gm("gm redo")
    redone = await download_log(game.aki, format=log_format)
    assert "Taken back" not in redone.text and "Round 2" in redone.headings and "restores a step" in redone.text


async def test_past_fight_is_selected_by_title_or_button(game):
    assert "no fight in this channel" in (await game.aki("fight log")).error
    await game.gm("fight start", title="The bridge")
    await game.admin("setup close")
    await game.gm("fight start", title="The tower")
    await game.restart_bot()

    assert [label.partition(" · ")[0] for label in await game.aki.get_suggestions("fight log", "fight")] == [
        "The tower",
        "The bridge",
    ]
    assert "The tower" in (await download_log(game.aki)).text
    assert "The bridge" in (await download_log(game.aki, fight="the b")).text
    assert "more than one fight" in (await game.aki("fight log", fight="The")).error
    assert b"<h1>The bridge</h1>" in b"".join((await read_files(await game.aki.click_button("Log"))).values())
    assert b"".join((await read_files(await game.aki.click_button("Markdown"))).values()).startswith(b"# The bridge")


async def test_fight_of_another_channel_is_not_readable(game):
    await game.gm("fight start", title="Private")
    aki_in_other_channel = game.aki.in_channel(game.guild.create_text_channel("other"))
    await aki_in_other_channel("fight start")

    assert (
        "no fight called" in (await aki_in_other_channel("fight log", fight=f"{(await game.load_record()).id:x}")).error
    )


async def repeat_last_step(game, step_count):
    """Copy the last journal row until it occurs `step_count` times, then restart the bot."""
    last_step = (await game.load_record()).fight.step
    database = game.sessions.store.database
    (row,) = await database.fetch_rows(select(schema.steps).where(schema.steps.c.number == last_step))
    copies = [
        row._asdict() | {"number": number, "interaction": None}
        for number in range(last_step + 1, last_step + step_count)
    ]

    async def insert_copies(connection):
        await connection.execute(insert(schema.steps), copies)
        await connection.execute(update(schema.fights).values(step=last_step + step_count - 1, unsettled=False))

    await database.writer.run_transaction(insert_copies)
    await game.restart_bot()


async def test_large_log_is_split_without_loss(game, dice, monkeypatch):
    monkeypatch.setattr(file_chunks, "MAX_CHUNK_BYTES", 100_000)
    await game.start_skirmish()
    dice.queue_rolls(attack=12)
    await game.aki("attack", target="Bandit 1")
    await repeat_last_step(game, 1000)

    files = await read_files(await game.gm("fight log"))

    assert len(files) > 1 and all(len(data) < 110_000 and data.endswith(b"</html>\n") for data in files.values())
    texts = [ParsedLog(name, data).text for name, data in files.items()]
    assert sum(text.count("🎲 12") for text in texts) == 1000
    assert ["Continued in the next file" in text for text in texts] == [True] * (len(texts) - 1) + [False]
