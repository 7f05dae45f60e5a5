"""The author's own prose in HTML and Markdown."""

import re
from collections import Counter

lazy from markdown_it import MarkdownIt
lazy from selectolax.lexbor import LexborHTMLParser

from lngspark.errors import Unreadable
from lngspark.reading.limits import MARKUP_DEPTH

_NOT_PROSE = (
    "head, script, style, noscript, template, svg, math, iframe, object, select, button, textarea, "
    "nav, aside, footer, body > header, blockquote, pre > code, del, [hidden]"
)
_MAIL_ADDITIONS = (
    ".gmail_quote, .gmail_signature, .moz-signature, .moz-cite-prefix, .yahoo_quoted, #Signature, "
    "#divRplyFwdMsg, #divRplyFwdMsg ~ *, #appendonsend ~ *"
)
_BLOCKS = (
    "p, div, li, dd, dt, td, th, h1, h2, h3, h4, h5, h6, pre, hr, section, article, figcaption"
)
# Their end tags may be left out, so they don't show how deep the nesting is.
_SELF_CLOSING = re.compile(
    r"p|br|hr|li|d[dt]|t[dhr]|img|input|meta|link|option|col|wbr|source|area"
)
# Two code points that Unicode keeps for a program's own use.
_PARAGRAPH, _LINE = "\ufdd0", "\ufdd1"


def html_prose(html: str) -> str:
    _check_depth(html)
    page = LexborHTMLParser(html)
    for node in reversed(page.css(f"{_NOT_PROSE}, {_MAIL_ADDITIONS}")):
        node.decompose(recursive=False)
    for node in page.css("br"):
        node.insert_after(_LINE)
    for node in page.css(_BLOCKS):
        node.insert_before(_PARAGRAPH)
        node.insert_after(_PARAGRAPH)
    blocks = (page.body.text() if page.body else "").split(_PARAGRAPH)
    paragraphs = (
        "\n".join(" ".join(line.split()) for line in b.split(_LINE)).strip() for b in blocks
    )
    return "\n\n".join(filter(None, paragraphs))


def markdown_prose(text: str) -> str:
    text = re.sub(
        r"\A---\r?\n(?:.*\n){0,100}?---\r?\n", "", text
    )  # A site generator's front matter.
    # An indented paragraph is far more often prose than code.
    return html_prose(MarkdownIt("commonmark").enable("table").disable("code").render(text))


def _check_depth(html: str) -> None:
    """HTML's parsing rules take time in proportion to the depth, for every tag."""
    open_tags: Counter[str] = Counter()
    depth = 0
    for match in re.finditer(r"<(/?)([a-zA-Z][a-zA-Z0-9]*)", html):
        name = match[2].lower()
        if not _SELF_CLOSING.fullmatch(name):
            step = -bool(open_tags[name]) if match[1] else 1
            open_tags[name] += step
            depth += step
            if depth > MARKUP_DEPTH:
                raise Unreadable(f"nested deeper than the limit of {MARKUP_DEPTH:,} elements")
