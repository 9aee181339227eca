"""Keep keys out of everything that an endpoint sends back."""

import re
from collections.abc import Iterable, Mapping
from urllib.parse import unquote

from mullwork.models.address import Address

MARK = "[redacted]"
_PUBLIC_FIELD = re.compile(r"referer|title|user-agent|^accept|content-type|version$|beta$", re.I)
_WORD = re.compile(r"[\w\-+/%*•….]+")
_MASK = re.compile(r"\*+|•+|…|\.{3,}|x{4,}|X{4,}")


def credentials(address: Address | None, headers: Mapping[str, str]) -> set[str]:
    """Whatever in a URL or in headers may be a key."""
    fields = list(headers.items())
    if address:
        fields += [pair.partition("=")[::2] for pair in address.query.split("&")]
        user, _, password = address.login.partition(":")
        fields.append(("login", password or user))
    values = (value for name, value in fields if not _PUBLIC_FIELD.search(name))
    bare = {re.sub(r"(?i)^(bearer|basic|token|api-key)\s+", "", value) for value in values}
    return (bare | set(map(unquote, bare))) - {""}


def is_distinctive(secret: str) -> bool:
    """False for placeholders such as "ollama", which an honest answer may well contain."""
    return len(secret) >= 12 or (len(secret) >= 8 and any(map(str.isdigit, secret)))


class Redactor:
    def __init__(self, secrets: Iterable[str]) -> None:
        self._secrets = sorted(set(secrets) - {""}, key=len, reverse=True)
        self._distinctive = list(filter(is_distinctive, self._secrets))
        self._long_pieces = _pieces(self._distinctive, 16)
        self._short_pieces = _pieces(self._distinctive, 8)

    def reply(self, text: str) -> str:
        """Remove what cannot be in a model's text by chance."""
        for secret in self._distinctive:
            text = text.replace(secret, MARK)
        if len(text) >= 16 and (found := [p for p in self._long_pieces if p in text]):
            text = _WORD.sub(lambda m: MARK if any(p in m[0] for p in found) else m[0], text)
        return text

    def error(self, text: str) -> str:
        """Remove every trace of a key, as in "sk-ab***wxyz"."""
        text = self.reply(text)
        for secret in self._secrets:
            if len(secret) >= 4:
                text = re.sub(rf"(?<!\w){re.escape(secret)}(?!\w)", MARK, text)
        return _WORD.sub(lambda word: MARK if self._gives_away(word[0]) else word[0], text)

    def _gives_away(self, word: str) -> bool:
        if any(piece in word for piece in self._short_pieces):
            return True
        head, *rest = _MASK.split(word.removesuffix(".") if word[-3:] != "..." else word)
        return bool(rest) and any(
            (len(head) >= 3 and secret.startswith(head))
            or (len(rest[-1]) >= 3 and secret.endswith(rest[-1]))
            for secret in self._secrets
        )


def _pieces(secrets: Iterable[str], size: int) -> set[str]:
    return {s[start : start + size] for s in secrets for start in range(len(s) - size + 1)}
