"""The links, commands and paths that the documentation and the phrases name."""

import re
from functools import cache
from pathlib import Path

import pytest
from discord.app_commands import Group
from msgspec import structs

from bot.commands import registry
from bot.interactions.slash import build_commands
from bot.locales import LANGUAGES, get_localizer
from bot.settings import Settings
from rules.model.catalogue import Troop

ROOT = Path(__file__).parents[1]
PAGES = ["README.md", *sorted(path.relative_to(ROOT).as_posix() for path in ROOT.glob("docs/**/*.md"))]
# Commands in code spans, and unindented ones in code blocks. The pattern excludes absolute paths.
COMMAND_PATTERN = re.compile(r"(?:`|^)/([a-z]+(?: [^`\n]*)?)(?:`|$)", re.MULTILINE)
RECIPE_COMMAND = "do taunt"


def read_page(page):
    return (ROOT / page).read_text(encoding="utf-8")


def list_anchors(path):
    """Return the anchor that GitHub generates for each heading of the Markdown file at `path`."""
    headings = re.findall(r"^#+ (.*)", path.read_text(encoding="utf-8"), re.MULTILINE)
    return [re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings]


@cache
def get_option_names_by_command():
    """Return the option names of each command and subcommand. A group has none."""
    option_names = {}
    for top_level in build_commands(registry.build_router(), registry.GROUP_PERMISSIONS):
        option_names[top_level.name] = set()
        for command in top_level.commands if isinstance(top_level, Group) else [top_level]:
            option_names[command.qualified_name] = {option.display_name for option in command.parameters}
    return option_names


def list_invalid_commands(text):
    """Return each example in `text` that names an unknown command, subcommand or option."""
    option_names = get_option_names_by_command()
    invalid_examples = []
    for example in COMMAND_PATTERN.findall(text):
        command = re.match(r"[a-z]+(?: [a-z]+(?= |$))?", example)[0]
        used_options = set(re.findall(r" ([a-z_][a-z_0-9]*):", example))
        if command != RECIPE_COMMAND and not (command in option_names and used_options <= option_names[command]):
            invalid_examples.append(example)
    return invalid_examples


@pytest.mark.parametrize("page", PAGES)
def test_links_and_images_resolve(page):
    source_path = ROOT / page
    broken_links = []
    for link in re.findall(r'(?:\]\(|src=")(?!https?:)([^)"]+)', read_page(page)):
        relative_path, _, anchor = link.partition("#")
        target_path = source_path.parent / relative_path if relative_path else source_path
        if not target_path.exists() or (anchor and anchor not in list_anchors(target_path)):
            broken_links.append(link)
    assert broken_links == []


@pytest.mark.parametrize("page", PAGES)
def test_repository_paths_exist(page):
    paths = re.findall(r"`((?:bot|rules|tests|benchmarks|docs)/[\w./-]+)`", read_page(page))
    assert [path for path in paths if not (ROOT / path).exists()] == []


@pytest.mark.parametrize("page", PAGES)
def test_pages_name_existing_commands_and_options(page):
    assert list_invalid_commands(read_page(page)) == []


@pytest.mark.parametrize("language", LANGUAGES)
def test_phrases_name_existing_commands_and_options(language):
    assert list_invalid_commands("\n".join(get_localizer(language).phrases.values())) == []


def test_unknown_commands_subcommands_and_options_are_detected():
    text = "`/attack target:Bandit 1` `/smite` `/gm smite` `/roll 3d6`\n/gm add colour:red"
    assert list_invalid_commands(text) == ["smite", "gm smite", "gm add colour:red"]


@pytest.mark.parametrize("directory", ["docs", "docs/ja"])
def test_every_setting_and_troop_key_is_documented(directory):
    hosting_text, files_text = read_page(f"{directory}/hosting.md"), read_page(f"{directory}/files.md")
    assert [field.name for field in structs.fields(Settings) if f"| `{field.name.upper()}` |" not in hosting_text] == []
    assert [field.name for field in structs.fields(Troop) if f"`{field.encode_name}`" not in files_text] == []
