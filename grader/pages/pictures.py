"""Find the pictures that were pasted into a Markdown cell.

Jupyter keeps one among the cell's attachments, and Colab in the text itself.
"""

import re
from collections.abc import Mapping
from typing import Any
from urllib.parse import unquote

Pictures = dict[str, str]  # a `data:` address for each address in the text

_ADDRESS = r"""attachment:[^\n"<>]{1,200}?|data:image/[\w+/=;,]++"""
_PASTED = re.compile(
    rf"""!\[[^\]\n]{{0,200}}\]\(<?({_ADDRESS})>?(?: "[^"\n]*")?\)(?!\.\w)"""
    rf"""|<img\s[^<>]{{0,200}}?src=["']({_ADDRESS})["'][^<>]*>"""
)
# An <img> runs no script, even of an SVG.
_SAFE = re.compile(r"data:image/(png|jpeg|gif|webp|svg\+xml);base64,[A-Za-z0-9+/=]+")
MOST_PICTURES = 50  # in one cell


def split_pictures(source: str, attachments: Mapping[str, Any]) -> tuple[str, Pictures]:
    """The text, with a short address in place of each pasted picture, and the pictures at those addresses."""
    pictures: Pictures = {}

    def shorten(match: re.Match[str]) -> str:
        address = match[1] or match[2]
        name = address.removeprefix("attachment:")
        forms = attachments.get(name) or attachments.get(unquote(name)) or {}
        encoded = {kind: "".join(data) for kind, data in forms.items() if kind.startswith("image/")}
        choices = [
            address,
            *(f"data:{kind};base64,{''.join(data.split())}" for kind, data in encoded.items()),
        ]
        found, short = next(filter(_SAFE.fullmatch, choices), None), f"pasted:{len(pictures)}"
        if found and found not in pictures.values():
            pictures[short] = found
        return f"![picture]({short if short in pictures else ''})"

    return _PASTED.sub(shorten, source, MOST_PICTURES), pictures
