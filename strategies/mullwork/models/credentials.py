"""Which endpoint each profile's requests go to, and with which key."""

from collections.abc import Collection, Mapping
from typing import TYPE_CHECKING

from mullwork.core.text import unpasted
from mullwork.core.types.errors import Refused
from mullwork.models.http.address import Address
from mullwork.models.http.redaction import Redactor, credentials
from mullwork.models.profile import Profile

if TYPE_CHECKING:
    from mullwork.models.http.endpoint import Endpoint, Throttle

DEFAULT_CONCURRENCY = 32
DEFAULT_KEY = "OPENAI_API_KEY"
_OPENAI = "https://api.openai.com/v1"


class Credentials:
    """Pairs URLs with keys, so that a key is sent only to the endpoint that it is meant for."""

    def __init__(self, profiles: Collection[Profile], environ: Mapping[str, str]) -> None:
        self._profiles = profiles
        self._environ = environ
        self._endpoints: dict[object, Endpoint] = {}
        self._throttles: dict[str, Throttle] = {}

    def setting(self, name: str) -> str:
        return unpasted(self._environ.get(name, ""))

    def default_address(self) -> Address | None:
        url = self.setting("OPENAI_BASE_URL") or (_OPENAI if self.setting(DEFAULT_KEY) else None)
        try:
            return Address.parse(url) if url else None
        except ValueError as error:
            raise Refused(f"OPENAI_BASE_URL is not usable: {error}.") from None

    def endpoint(self, profile: Profile) -> "Endpoint":
        """Profiles with the same URL, key and headers share one. Raises Refused."""
        from mullwork.models.http.endpoint import Endpoint, Throttle

        address = Address.parse(profile.base_url) if profile.base_url else self.default_address()
        if address is None:
            raise Refused(
                f"The model {profile.model!r} has no endpoint. "
                "Set OPENAI_BASE_URL (with OPENAI_API_KEY, if needed), or a profile's base_url."
            )
        url = str(address)
        is_default = url == str(self._usable_default())
        key_name = profile.api_key_env or (DEFAULT_KEY if is_default else None)
        identity = (address, key_name, tuple(profile.headers.items()))
        if identity not in self._endpoints:
            self._endpoints[identity] = Endpoint(
                address,
                key=self._key(key_name, required=bool(profile.api_key_env)) if key_name else "",
                key_name=key_name or "",
                headers=profile.headers,
                proxy=address.proxy(self._environ),
                throttle=self._throttles.setdefault(url, Throttle(self._concurrency(url))),
                redactor=Redactor(self.secrets()),
            )
        return self._endpoints[identity]

    def secrets(self) -> set[str]:
        names = {DEFAULT_KEY, *(p.api_key_env for p in self._profiles if p.api_key_env)}
        found = {self._bare_key(name) for name in names} | credentials(self._usable_default(), {})
        for profile in self._profiles:
            found |= credentials(self._address(profile), profile.headers)
        return found - {""}

    async def aclose(self) -> None:
        for endpoint in list(self._endpoints.values()):
            await endpoint.aclose()

    def _usable_default(self) -> Address | None:
        """A mistake in OPENAI_BASE_URL should not break profiles that have their own URL."""
        try:
            return self.default_address()
        except Refused:
            return None

    def _address(self, profile: Profile) -> Address | None:
        if profile.is_local:
            return None
        return Address.parse(profile.base_url) if profile.base_url else self._usable_default()

    def _bare_key(self, name: str) -> str:
        return self.setting(name).removeprefix("Bearer ").strip()

    def _key(self, name: str, required: bool) -> str:
        key = self._bare_key(name)
        if required and not key:
            # A name in mixed case may be the key itself, put in the wrong place.
            shown = name if name.isupper() or len(name) < 20 else "that api_key_env names"
            raise Refused(f"The variable {shown} is not set. Set it in the server's environment.")
        if not (key.isascii() and key.isprintable()):
            raise Refused(f"{name} has a line break or a character that no key has. Set it again.")
        return key

    def _concurrency(self, url: str) -> int:
        limits = (p.concurrency for p in self._profiles if str(self._address(p)) == url)
        return min(filter(None, limits), default=DEFAULT_CONCURRENCY)
