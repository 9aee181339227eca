"""E-mail: the main headers, the body, and the attachments that can be read."""

import mimetypes
from codecs import BOM_UTF8
from copy import deepcopy
from email import message_from_bytes, policy
from email.message import Message
from typing import Any

from mullwork.core.types.errors import Refused
from mullwork.workspace.decoding import decode
from mullwork.workspace.documents.document import Document
from mullwork.workspace.documents.html import add_html
from mullwork.workspace.documents.image import add_embedded
from mullwork.workspace.documents.kinds import IMAGE, kind_of, read_into

_HEADERS = ("From", "To", "Cc", "Date", "Subject")
_SIGNATURES = ("pkcs7-signature", "x-pkcs7-signature", "pgp-signature")
_ENCRYPTED = ("encrypted", "pkcs7-mime", "x-pkcs7-mime")


def read(document: Document, data: bytes) -> None:
    if data.startswith(BOM_UTF8) or b"\0" in data[:100]:  # An editor has saved it, maybe as UTF-16.
        data = decode(data, document.name).text.encode()
    message = message_from_bytes(data.lstrip(), policy=policy.default)
    if not message.keys():
        raise ValueError("it has no e-mail headers")
    _add_message(document, message)


def _add_message(document: Document, message: Message) -> None:
    if message.get_content_subtype() in _ENCRYPTED:
        raise Refused(f"{document.name} is encrypted, or signed in a form that hides its text.")
    for name in _HEADERS:
        for value in message.get_all(name, ()):
            document.add(f"{name}: {value}")
    document.add("")
    _add_part(document, message)


def _add_part(document: Document, part: Any) -> None:
    main, sub = part.get_content_maintype(), part.get_content_subtype()
    if part.get_content_type() == "message/rfc822":
        document.begin("attached message")
        _add_message(document, part.get_payload(0))
    elif part.is_multipart():
        for inner in _shown(part.get_payload()) if sub == "alternative" else part.get_payload():
            _add_part(document, inner)
    elif main in ("text", "multipart") and not part.is_attachment():
        (add_html if sub == "html" else Document.add)(document, _text_of(part, document.name))
    elif sub not in _SIGNATURES:
        _add_attachment(document, part)


def _shown(alternatives: list[Any]) -> list[Any]:
    """They come with the richest last. An invitation ends with a calendar, which is not shown."""
    readable = ("plain", "html", "related", "mixed")
    return [part for part in alternatives if part.get_content_subtype() in readable][-1:]


def _text_of(part: Any, name: str) -> str:
    """A character set that is missing, unknown or wrong is guessed, as for any file."""
    data = part.get_payload(decode=True)
    try:
        return str(data.decode(part.get_content_charset("utf-8")))
    except (LookupError, UnicodeDecodeError):
        return decode(data, name).text


def _add_attachment(document: Document, part: Any) -> None:
    name = part.get_filename() or "unnamed"
    suffix = mimetypes.guess_extension(part.get_content_type()) or ""
    kind, data = kind_of(name) or kind_of(f"a{suffix}"), part.get_payload(decode=True)
    # One that cannot be read must leave nothing of itself behind.
    draft = deepcopy(document)
    draft.begin(f"attachment {name}")
    draft.within += f"attachment {name}, "
    try:
        if kind == IMAGE and not part.is_attachment():
            add_embedded(draft, data, optional=True)
            if len(draft.images) == len(document.images):
                return
        elif kind:
            read_into(draft, data, kind)
        else:
            draft.add(
                _text_of(part, name) if part.get_content_charset() else decode(data, name).text
            )
    except Exception:  # As for a file of its own, whatever the reason.
        document.unread.append(f"the attachment {name} of {document.name}")
        return
    draft.within = document.within
    vars(document).update(vars(draft))
