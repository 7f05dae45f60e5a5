"""The sender's own prose in mail: no headers, attachments, quoted replies or signature."""

import email.policy
import mailbox
import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import closing
from typing import IO

from lngspark.errors import Unreadable
from lngspark.reading.decoding import decode
from lngspark.reading.markup import html_prose

_SIGNATURE = re.compile(
    r"^(?:--[ \xa0]?|Sent from my .{1,30}|Get Outlook for .{1,60})$", re.MULTILINE
)
# A mail program's line above a quotation: it has a date or an address, and ends with a colon.
_ATTRIBUTION = re.compile(r"(?=.*(?:\d|@|wrote)).*:\s*", re.DOTALL)
# Outlook, and forwarding, put a whole earlier message below a rule or below its header fields.
_OUTLOOK_HEADER = re.compile(
    r"^(?:-{2,} ?[^\W\d][\w' ]{5,40} ?-{2,}\n(?=\s*\*?\w+ ?:)|Begin forwarded message:"
    r"|\*?(?:From|Von|Van|De|Da|Från|Fra|Od|От|Από) ?:.*\n(?:\s*\*?[\w ]{1,16}:.*\n){2})",
    re.MULTILINE,
)
_LONGEST_HEADER_LINE = 300


def message_prose(data: bytes, encoding: str | None) -> tuple[str, str]:
    message = email.message_from_bytes(
        data.removeprefix(b"\xef\xbb\xbf"), policy=email.policy.default
    )
    if message.get_content_type() in ("multipart/encrypted", "application/pkcs7-mime"):
        raise Unreadable("encrypted")
    body = message.get_body(preferencelist=("plain", "html"))
    content = body and body.get_payload(decode=True)
    if body is None or not isinstance(content, bytes):
        raise Unreadable("a message with no text")
    declared = body.get_content_charset()
    text, name = decode(content, encoding or (None if declared == "us-ascii" else declared))
    if text.lstrip().startswith("-----BEGIN PGP MESSAGE"):
        raise Unreadable("encrypted")
    own = _own_prose(html_prose(text) if body.get_content_subtype() == "html" else text)
    if text.strip() and not own:
        raise Unreadable("a message with only quoted text or a signature")
    return own, name


def mailbox_messages(stream: IO[bytes]) -> Iterator[bytes]:
    with tempfile.NamedTemporaryFile() as copy:  # The library reads only from a path.
        shutil.copyfileobj(stream, copy)
        copy.flush()
        with closing(mailbox.mbox(copy.name, create=False)) as box:
            if copy.tell() and not len(box):
                raise Unreadable("not a mailbox: no line starts with 'From '")
            for key in box.iterkeys():
                # In a mailbox, a line that starts with "From " is stored with a ">" before it.
                yield re.sub(rb"(?m)^>(>*From )", rb"\1", box.get_bytes(key))


def _own_prose(text: str) -> str:
    lines: list[str] = []
    quoting = False
    for line in text.splitlines():
        if not line.startswith(">"):
            lines.append(line)
        elif not quoting:
            _drop_attribution(lines)
        quoting = line.startswith(">")
    own = _OUTLOOK_HEADER.split("\n".join(lines) + "\n", maxsplit=1)[0]
    return _SIGNATURE.split(own, maxsplit=1)[0].strip().rstrip("_").rstrip()


def _drop_attribution(lines: list[str]) -> None:
    while lines and not lines[-1].strip():
        lines.pop()
    wrapped = len(lines) > 1 and lines[-2].startswith("On ") and not lines[-1].startswith("On ")
    above = lines[-2:] if wrapped else lines[-1:]
    if sum(map(len, above)) <= _LONGEST_HEADER_LINE and _ATTRIBUTION.fullmatch("".join(above)):
        del lines[-len(above) :]
