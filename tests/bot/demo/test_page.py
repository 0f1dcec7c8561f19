from importlib.resources import files


async def test_each_override_is_appended_to_the_file_that_simcord_serves(open_page):
    async with open_page() as page:
        for name in ("app.js", "preview.css"):
            async with page.client.get(f"{page.origin}/{name}") as response:
                text = await response.text()
            assert text.startswith(files("simcord.preview").joinpath("static", name).read_text(encoding="utf-8"))
            assert text.endswith(files("bot.demo").joinpath("static", name).read_text(encoding="utf-8"))
