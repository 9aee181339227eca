"""Keep keys out of everything that an endpoint sends back."""

import json
import re
from collections.abc import Iterable, Mapping
from urllib.parse import unquote

from mullwork.models.http.address import Address

MARK = "[redacted]"
_SECRET_NAME = re.compile(
    r"(key|token|secret|passw(or)?d|pwd|auth(orization)?|credentials?|cookie|signature"
    r"|[_-](pat|pass)|^(sig|code|login))(?![a-z])(?!.*[_-](file|path|dir|name|id|method|type|mode)$)",
    re.I,
)
_PUBLIC_NAME = re.compile(r"referer|title|agent|version|beta|project|organization|tenant", re.I)
# Alternating letters and digits, alternating case, or a long run of hex digits.
_RANDOM = re.compile(
    r"(?:\d++[A-Za-z]{1,6}+){2}\d|(?:[A-Za-z]{1,6}+\d++){3}|(?:[A-Z]++[a-z]{1,2}+){4}|[a-f\d]{20}"
)
# What servers that need no key tell their users to give, such as "sk-no-key-required".
_PLACEHOLDER = re.compile(
    r"(?:[\W_]|sk|api|key|token|secret|password|none|not?|required|needed|used|unused|empty|dummy"
    r"|fake|mock|test(?:ing)?|example|placeholder|changeme|anything|whatever|your|my|here|goes"
    r"|local(?:host)?|ai|open|ollama|lm|studio|v?llm|lite|llama|cpp|proxy|server|is|for"
    r"|abc(?:def?)?|0?123(?:45?6?7?8?9?0?)?|(\w)\1{2,}+)++",
    re.I,
)
_WORD = re.compile(r"[\w\-+/%*•….]+")
_MASK = re.compile(r"\*+|•+|…|\.{3,}|x{4,}|X{4,}")


def credentials(address: Address | None, headers: Mapping[str, str]) -> set[str]:
    """The keys in a URL and in headers."""
    fields = list(headers.items())
    if address:
        fields += [pair.partition("=")[::2] for pair in address.query.split("&")]
        user, _, password = address.login.partition(":")
        fields.append(("login", password or user))
    scheme = r"(?i)^(bearer|basic|token|api-key)\s+"
    bare = {
        re.sub(scheme, "", value)
        for name, value in fields
        if names_a_secret(name)
        or re.match(scheme, value)
        or (_RANDOM.search(value) and not _PUBLIC_NAME.search(name))
    }
    return (bare | set(map(unquote, bare))) - {""}


def names_a_secret(name: str) -> bool:
    """Whether the name of a header, a variable or a flag suggests a secret value."""
    return bool(_SECRET_NAME.search(name))


def is_distinctive(secret: str) -> bool:
    """False for short keys and placeholders, which an answer may contain by chance."""
    is_long = len(secret) >= 12 or (len(secret) >= 8 and any(map(str.isdigit, secret)))
    return is_long and not _PLACEHOLDER.fullmatch(secret)


class Redactor:
    """Replaces secrets, and recognisable parts of them, with "[redacted]"."""

    def __init__(self, secrets: Iterable[str]) -> None:
        self._secrets = sorted(set(secrets) - {""}, key=len, reverse=True)
        self._distinctive = list(filter(is_distinctive, self._secrets))
        self._long_pieces = set(filter(_RANDOM.search, _pieces(self._distinctive, 16)))
        self._short_pieces = _pieces(self._distinctive, 8)

    @classmethod
    def with_json(cls, secrets: Iterable[str]) -> "Redactor":
        """One that also knows each secret as JSON spells it."""
        keys = list(secrets)
        return cls([*keys, *(json.dumps(key, ensure_ascii=False)[1:-1] for key in keys)])

    def for_request(self, sent: str) -> "Redactor":
        """Exempts keys that are in the request: a file to edit must come back with its own."""
        held = [secret for secret in self._distinctive if secret in sent]
        return Redactor(set(self._secrets) - set(held)) if held else self

    def reply(self, text: str) -> str:
        """Redact a model's text: only what is too distinctive to be there by chance."""
        for secret in self._distinctive:
            text = text.replace(secret, MARK)
        if len(text) >= 16 and (found := [p for p in self._long_pieces if p in text]):
            text = _WORD.sub(lambda m: MARK if any(p in m[0] for p in found) else m[0], text)
        return text

    def error(self, text: str) -> str:
        """Redact an error: also short keys, and masked ones such as "sk-ab***wxyz"."""
        text = self.reply(text)
        for secret in self._secrets:
            if len(secret) >= 4:
                text = re.sub(rf"(?<!\w){re.escape(secret)}(?!\w)", MARK, text)
        return _WORD.sub(lambda word: MARK if self._reveals_key(word[0]) else word[0], text)

    def _reveals_key(self, word: str) -> bool:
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
