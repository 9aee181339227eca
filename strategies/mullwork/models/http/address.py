"""An endpoint's base URL."""

import ipaddress
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Self
from urllib.parse import unquote, urlsplit

_PASTED_ROUTE = re.compile(r"(/(chat/completions|completions|responses|embeddings|models))?/*$")
_PRIVATE_DOMAINS = (".localhost", ".local", ".lan", ".internal", ".home.arpa")


@dataclass(frozen=True)
class Address:
    """A parsed base URL. The original may lack its scheme or `/v1`, or end in a route."""

    scheme: str
    netloc: str
    path: str
    query: str = field(default="", repr=False)
    login: str = field(default="", repr=False)
    """`user:password`, if the URL had one."""

    @classmethod
    def parse(cls, url: str) -> Self:
        """Raises ValueError, without quoting the URL: it may hold a key."""
        url = url.strip().strip("\"'")
        try:
            parts = urlsplit(url if "://" in url else f"//{url}")
            host, port = parts.hostname, parts.port
        except ValueError:
            host = port = None
        if not host or parts.scheme not in ("", "http", "https") or re.search(r"[\0- ]", url):
            raise ValueError("the base URL should look like https://api.example.com/v1")
        login, _, netloc = parts.netloc.rpartition("@")
        scheme = parts.scheme or (
            "http" if _is_loopback(host) or port not in (None, 443) else "https"
        )
        path = _PASTED_ROUTE.sub("", parts.path, count=1).rstrip("/") or "/v1"
        return cls(scheme, netloc.lower(), path, parts.query, unquote(login))

    def __str__(self) -> str:
        """Safe to show: it leaves out the query and the login."""
        return f"{self.scheme}://{self.netloc}{self.path}"

    def url(self, route: str) -> str:
        return f"{self}/{route}" + (f"?{self.query}" if self.query else "")

    def with_v1_toggled(self) -> Self:
        bare = self.path.removesuffix("/v1")
        return replace(self, path=bare if bare != self.path else f"{self.path}/v1")

    @property
    def is_loopback(self) -> bool:
        return _is_loopback(urlsplit(str(self)).hostname or "")

    @property
    def is_private(self) -> bool:
        """On this machine or its own network, to judge by the host's name."""
        host = urlsplit(str(self)).hostname or ""
        try:
            return not ipaddress.ip_address(host).is_global
        except ValueError:
            return "." not in host or host.endswith(_PRIVATE_DOMAINS)

    def proxy(self, environ: Mapping[str, str]) -> str | None:
        """The proxy from HTTP(S)_PROXY or ALL_PROXY, obeying NO_PROXY. None for loopback."""
        if self.is_loopback:
            return None
        from urllib.request import proxy_bypass_environment  # type: ignore[attr-defined]

        def setting(kind: str) -> str:
            name = f"{kind}_proxy"
            return (environ.get(name) or environ.get(name.upper(), "")).strip()

        proxy = setting(self.scheme) or setting("all")
        if not proxy or proxy_bypass_environment(self.netloc, {"no": setting("no")}):
            return None
        return proxy if "://" in proxy else f"http://{proxy}"


def _is_loopback(host: str) -> bool:
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host == "localhost" or host.endswith(".localhost")
    return address.is_loopback or address.is_unspecified
