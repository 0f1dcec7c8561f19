"""A melee from /fight start to /gm end, with a restart while a prompt is pending."""

import pytest

from tests.support.game import get_text, is_board

EXPECTED_TEXTS = {
    "en": {
        "join": "Join",
        "arm": "right arm",
        "round_1": "▶️ Players to act\n⏱ Round 1 · 0:00",
        "card": [
            "**Aki → Bandit 1** · sword at the right arm",
            "🎲 12",
            "brawl 5, far arm −4",
            "### 🩸 **Medium wound**",
            "Total wound penalty **−2**",
        ],
        "effects": ["Right arm disabled", "The knife falls", "Enemies to act"],
        "buttons": ["Dodge 4", "Parry 5", "Dive 7", "Counter 3", "Take it", "Always my best"],
        "parried": "Parried",
        "round_2": "▶️ Players to act\n⏱ Round 2 · 0:10",
        "finish": "End the fight",
        "recovery": "Bandit 1 · right arm: **7 days**",
        "no_fight": "No fight is open",
    },
    "ja": {
        "join": "参加",
        "arm": "右腕",
        "round_1": "▶️ プレイヤーの手番\n⏱ ラウンド1 · 0:00",
        "card": [
            "**Aki → Bandit 1** · 剣で右腕を狙う",
            "🎲 12",
            "格闘 5、遠い腕 −4",
            "### 🩸 **中傷**",
            "負傷修正は全体で **−2**",
        ],
        "effects": ["右腕が使えなくなった", "ナイフを落とした", "敵の手番"],
        "buttons": ["回避 4", "受け 5", "伏せて回避 7", "カウンター 3", "防御しない", "今後は最善の防御"],
        "parried": "**受け**成功",
        "round_2": "▶️ プレイヤーの手番\n⏱ ラウンド2 · 0:10",
        "finish": "戦闘を終了する",
        "recovery": "Bandit 1 · 右腕：**あと7日**",
        "no_fight": "戦闘が開かれていません",
    },
}


@pytest.mark.parametrize("language", EXPECTED_TEXTS)
async def test_fight_runs_from_start_to_end(game, dice, language):
    gm, aki, expected = game.gm, game.aki, EXPECTED_TEXTS[language]
    if language == "ja":
        game.switch_to_japanese()

    assert expected["join"] in (await gm("fight start")).labels
    await aki("fight join", name="Aki", brawl=5, acrobatics=4, weapon="sword")
    added = await gm("gm add", name="Bandit", count=2, brawl=3, weapon="knife")
    assert added.result.ephemeral and "Bandit 1" in added.public
    assert expected["round_1"] in (await gm("gm begin")).public

    dice.queue_rolls(attack=12)
    hit = await aki("attack", target="Bandit 1", aim=expected["arm"])
    assert [text for text in expected["card"] + expected["effects"] if text not in hit.public] == []
    assert "%" not in hit.public

    declared = await gm("attack", as_="Bandit 2", target="Aki")
    (prompt,) = declared.messages
    assert declared.labels == expected["buttons"]
    assert [user.id for user in prompt.mentions] == [aki.id]

    await game.restart_bot()
    dice.queue_rolls(attack=90)
    (result,) = (await aki.click_button(expected["buttons"][1])).messages
    assert result.id == prompt.id and expected["parried"] in get_text(result)

    advanced = await gm("gm next")
    assert expected["round_2"] in advanced.public and is_board(advanced.messages[-1])

    assert not (await gm("gm end")).public
    dice.queue_rolls(recovery=12, days=7)
    assert expected["recovery"] in (await gm.click_button(expected["finish"])).public
    assert expected["no_fight"] in (await aki("attack", target="Bandit 2")).error
    assert not dice.unused_rolls
