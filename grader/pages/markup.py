"""Turn text into HTML that runs nothing and fetches nothing, and fill in the pages' templates."""

import re
from functools import cache, lru_cache, partial
from html import escape, unescape
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from latex2mathml.converter import convert_to_element
from markdown_it import MarkdownIt
from markupsafe import Markup
from mdit_py_plugins.amsmath import amsmath_plugin
from mdit_py_plugins.dollarmath import dollarmath_plugin

from grader.engine.standings import lateness
from grader.pages.pictures import Pictures, split_pictures
from grader.text import number
from mlcourse.cards import with_code

MAX_FORMULA = 2_000  # characters
MATH_TAGS = {"math", "menclose", "mfrac", "mi", "mn", "mo", "mover", "mpadded", "mphantom", "mroot", "mrow"}
MATH_TAGS |= {"mspace", "msqrt", "mstyle", "msub", "msubsup", "msup", "mtable", "mtd", "mtext", "mtr"}
MATH_TAGS |= {"munder", "munderover"}
# Those that shape a formula. latex2mathml also passes on href, style and others that a student could set.
MATH_ATTRIBUTES = {"accent", "columnalign", "displaystyle", "fence", "form", "linethickness", "mathvariant"}
MATH_ATTRIBUTES |= {"maxsize", "minsize", "movablelimits", "stretchy", "width"}
_MACRO = re.compile(r"\\(def|let|(re)?new\w+|Declare\w+)\b")  # macros can expand without end


@lru_cache(maxsize=4096)
def formula(tex: str, block: bool) -> str:
    """MathML, which browsers draw with no script or download. What cannot be converted stays as TeX."""
    try:
        if len(tex) <= MAX_FORMULA and not _MACRO.search(tex):
            inside = "".join(map(_element, convert_to_element(tex)))
            return f'<math display="{"block" if block else "inline"}" alttext="{escape(tex)}">{inside}</math>'
    except Exception:  # latex2mathml's errors share no base class
        pass
    return f"<code>{escape(tex)}</code>"


def _element(element: Element) -> str:
    tag = element.tag if element.tag in MATH_TAGS else "mrow"
    attributes = "".join(
        f' {name}="{escape(value)}"' for name, value in element.items() if name in MATH_ATTRIBUTES
    )
    return (
        f"<{tag}{attributes}>{escape(unescape(element.text or ''))}{''.join(map(_element, element))}</{tag}>"
    )


def _image(renderer: Any, tokens: Any, index: int, options: Any, env: Any) -> str:
    """Draw a pasted picture. Of any other there are only its words: no page asks another machine for anything."""
    picture = env["pictures"].pop(tokens[index].attrGet("src"), None)  # once, or it could fill the page
    words = escape(tokens[index].content)
    return f'<img src="{picture}" alt="{words}">' if picture else f"[{words}]"


@cache
def _parser(trusted: bool) -> MarkdownIt:
    parser = MarkdownIt("js-default", {"html": trusted})
    parser.use(dollarmath_plugin, allow_labels=False, allow_digits=False, double_inline=True)
    parser.use(amsmath_plugin)

    def draw(renderer: Any, tokens: Any, index: int, *_: Any) -> str:
        return formula(tokens[index].content.strip(), tokens[index].type != "math_inline")

    for kind in ("math_inline", "math_inline_double", "math_block", "amsmath"):
        parser.add_render_rule(kind, draw)
    parser.add_render_rule("image", _image)
    return parser if trusted else parser.disable(["link", "autolink", "reference"])


def markdown(text: str, trusted: bool = False, pictures: Pictures | None = None) -> Markup:
    """Markdown as HTML. Only `trusted` text, such as the lesson's own, may hold tags and links."""
    if pictures is None:
        text, pictures = split_pictures(text, {})
    return Markup(_parser(trusted).render(text, {"pictures": dict(pictures)}))


def sentence(text: str) -> Markup:
    """One of grading's remarks as a sentence. It may quote a student, so only `backticks` are markup."""
    starts_with_word = text.partition(" ")[0].isalpha()  # and not with the name of a file or function
    text = text[:1].upper() + text[1:] if starts_with_word else text
    return phrase(text + "." * text[-1:].isalnum())


def phrase(text: str) -> Markup:
    """Plain text as HTML, with what stands in `backticks` as code."""
    return Markup(with_code(text))


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.filters |= {
        "markdown": markdown,
        "prompt": lru_cache(partial(markdown, trusted=True)),  # the same on every student's page
        "sentence": sentence,
        "phrase": phrase,
        "number": number,
        "lateness": lateness,
    }
    return environment


def render(template: str, **values: Any) -> bytes:
    return _environment().get_template(template).render(values).encode(errors="replace")
