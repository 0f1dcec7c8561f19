"""A client that sends the demo the same HTTP requests as its page."""

import uuid

from bot.views.common.layout import walk_components


class ManualClock:
    def __init__(self):
        self.seconds = 0.0

    def get_time(self):
        return self.seconds


class DemoPage:
    """`state` is the last state that the page has polled."""

    def __init__(self, preview, client, clock):
        self.origin, capability = preview.url.split("/#")
        self.client = client
        self.clock = clock
        self.state = None
        self._headers = {"X-Simcord-Capability": capability}
        self._sequence = 0

    async def load_page(self):
        self.state = await self._send_request("POST", "/api/pages", {})
        self._headers["X-Simcord-Context"] = self.state["context"]["id"]
        await self.poll_state()

    async def poll_state(self, elapsed_seconds=0):
        self.clock.seconds += elapsed_seconds
        self.state = await self._send_request("GET", "/api/state")

    def list_messages(self):
        return [self.state["messages"][message_id] for message_id in self.state["timeline"]]

    def get_text(self):
        """Return the content, the text displays and the embeds' titles and descriptions of every visible message."""
        return "\n".join(
            text
            for message in self.list_messages()
            for text in (
                message["content"] or "",
                *(item["content"] for item in walk_components(message["components"]) if "content" in item),
                *(embed.get(key, "") for embed in message["embeds"] for key in ("title", "description")),
            )
        )

    def list_buttons(self):
        """Return the enabled buttons, oldest first."""
        return [
            component
            for message in self.list_messages()
            for component in walk_components(message["components"])
            if "label" in component and not component["disabled"]
        ]

    async def click_button(self, label):
        """Click the last enabled button whose label starts with `label`."""
        key = [button for button in self.list_buttons() if button["label"].startswith(label)][-1]["control_key"]
        await self.send_action("click", control_key=key, target_id=key.split(":")[1])

    async def select_option(self, value):
        """Select `value` in the first menu of the last message."""
        message = self.list_messages()[-1]
        menu = next(item for item in walk_components(message["components"]) if item["type"] in (3, 5))
        await self.send_action("select", control_key=menu["control_key"], target_id=message["id"], values=[value])

    def get_viewer_id(self, name):
        return next(viewer["id"] for viewer in self.state["viewers"] if viewer["name"] == name)

    async def switch_viewer(self, name):
        await self.send_action("viewer", viewer_id=self.get_viewer_id(name))

    async def run_command(self, invocation, **options):
        catalog = await self._send_request("GET", "/api/commands")
        (command,) = [entry for entry in catalog["entries"] if entry["invocation"] == invocation]
        await self.send_action(
            "run_command",
            command_id=command["commandId"],
            path=command["path"],
            schema_fingerprint=command["schemaFingerprint"],
            options=options,
        )

    async def send_action(self, kind, **fields):
        self._sequence += 1
        envelope = {
            "protocol_version": 3,
            "kind": kind,
            "sequence": self._sequence,
            "request_id": str(uuid.uuid4()),
            "generation": self.state["context"]["generation"],
            "bot_generation": self.state["botGeneration"],
            "published_revision": self.state["publishedRevision"],
        }
        receipt = await self._send_request("POST", "/api/action", envelope | fields)
        assert receipt["settlement"] == "settled", receipt
        await self.poll_state()

    async def _send_request(self, method, path, body=None):
        async with self.client.request(
            method, self.origin + path, json=body, headers=self._headers, raise_for_status=True
        ) as response:
            return await response.json()
