"""An interactive part of a web page."""

import hashlib
from base64 import b64encode
from typing import NamedTuple


class PageExtension(NamedTuple):
    """Trusted markup, CSS and JavaScript, which are inserted without escaping."""

    html: str = ""
    style: str = ""
    script: str = ""

    @property
    def script_hash(self) -> str:
        """The source expression with which a Content Security Policy allows `script` and no other."""
        return f"sha256-{b64encode(hashlib.sha256(self.script.encode()).digest()).decode()}"
