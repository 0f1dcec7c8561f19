from pathlib import Path

import pytest

from bot import reference


@pytest.mark.parametrize("language", reference.PAGES)
def test_the_command_reference_is_up_to_date(language):
    actual = (Path(__file__).parents[2] / reference.PAGES[language]).read_text(encoding="utf-8")
    assert actual == reference.render_reference(language), "run: python -m bot.reference"
