"""Conversion of rendered Discord markup to HTML or standard Markdown. Escaped text stays literal."""

import re
from collections.abc import Callable, Iterator

from markupsafe import Markup, escape

_TOKEN = re.compile(r"\\(?P<escaped>.)|(?P<bold>\*\*)|<@(?P<user>\d+)>|`(?P<code>[^`]*)`|(?P<text>[^\\*<`]+|.)")
_MARKDOWN_SYNTAX = re.compile(r"[\\`*_~\[\]<>&#|$@]|:(?=[^\s\d])|(?<=www)\.|^[-+=]|(?<=\d)[.)](?= |$)", re.IGNORECASE)
_WHITESPACE = re.compile(r"[^\S\u3000]+")
type UserNameResolver = Callable[[int], str]


def _parse_spans(line: str, get_user_name: UserNameResolver) -> Iterator[tuple[str, bool]]:
    """Yield `(plain_text, is_bold)` for each span of `line`, with mentions replaced by user names."""
    text, is_bold = "", False
    for token in _TOKEN.finditer(_WHITESPACE.sub(" ", line).replace("@\u200b", "@").strip()):
        if token["bold"]:
            yield text, is_bold
            text, is_bold = "", not is_bold
        else:
            text += get_user_name(int(token["user"])) if token["user"] else token[token.lastgroup or 0]
    yield text, is_bold


def convert_to_html(line: str, get_user_name: UserNameResolver) -> Markup:
    # Every span is escaped, so the joined string is safe markup.
    spans = (
        f"<b>{escape(text)}</b>" if is_bold else escape(text) for text, is_bold in _parse_spans(line, get_user_name)
    )
    return Markup("".join(spans))  # noqa: S704


def convert_to_markdown(line: str, get_user_name: UserNameResolver) -> str:
    output = ""
    for text, is_bold in _parse_spans(line, get_user_name):
        escaped = escape_plain_text(text)
        # Markdown does not parse ** between punctuation and a letter, which is usual in Japanese.
        if is_bold and escaped:
            needs_space = output[-1:].isalnum() and not escaped[0].isalnum()
            output += f" **{escaped}**" if needs_space else f"**{escaped}**"
        else:
            needs_space = output.endswith("**") and not output[-3:-2].isalnum() and escaped[:1].isalnum()
            output += f" {escaped}" if needs_space else escaped
    return output


def escape_plain_text(text: str) -> str:
    """Escape `text` so that standard Markdown shows it literally."""
    return _MARKDOWN_SYNTAX.sub(r"\\\g<0>", text)
