import asyncio


async def test_timer_blocks_no_action_and_its_results_appear_without_a_click(open_page):
    async with open_page() as page:
        await page.switch_viewer("GM")
        await page.run_command("setup timers", turn_timer="10")
        await page.poll_state(elapsed_seconds=9)
        await page.click_button("Status")
        assert "Time is up" not in page.get_text()

        await page.poll_state(elapsed_seconds=2)
        assert "**Wolf" in page.get_text().partition("Time is up for Aki")[2]


async def test_poll_keeps_the_revision_if_nothing_has_changed(open_page):
    async with open_page() as page:
        revision = page.state["publishedRevision"]
        await page.poll_state(elapsed_seconds=5)
        assert page.state["publishedRevision"] == revision


async def test_polls_concurrent_with_an_action_do_not_fail_it(open_page):
    async with open_page() as page:
        await asyncio.gather(page.click_button("Pass"), *(page.poll_state(elapsed_seconds=1) for _ in range(20)))
        assert "**Aki** passes" in page.get_text()
