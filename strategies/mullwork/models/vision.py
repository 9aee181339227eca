"""Whether a model can see, and what becomes of a request with images if it cannot."""

from contextlib import suppress

from mullwork.core.types.errors import ModelError
from mullwork.core.types.messages import Message
from mullwork.core.types.model import Request
from mullwork.models.http.endpoint import Endpoint
from mullwork.models.http.failures import FILTERED, Cause, Failure
from mullwork.models.lenient_json import as_list
from mullwork.models.profile import Profile

_IMAGES = r"image|vision|multi-?modal|mmproj"
_NOT_TAKEN = (
    r"unsupported|n[o']t (be )?(support|allow|accept|enabl|a multi)|only supported|text.only"
    r"|unknown variant|no endpoints|missing data required|at most 0"
)
_ABOUT_THESE_IMAGES = r"too (large|small|many)|exceed|dimension|image format|at most [1-9]"
_ONLY_TEXT = r"\bcontent\b.{0,60}\b(must|should) be a (valid )?string"


class Vision:
    """The profile's word, else the server's, else what a first request with an image shows."""

    def __init__(self, name: str, profile: Profile, endpoint: Endpoint) -> None:
        self._name, self._profile, self._endpoint = name, profile, endpoint
        self._why_not = ""
        if profile.is_local:
            self._why_not = "embedded models read only text"
        elif profile.vision is False:
            self._why_not = "its profile has vision = false"
        self._is_known = profile.vision is not None or not endpoint.address.is_private

    async def fitted(self, request: Request) -> tuple[Request, tuple[str, ...]]:
        """The request as it can be sent, and the images left out of it. Raises ModelError."""
        images = request.images
        if images and not (self._is_known or self._why_not):
            await self._ask_ollama()
        if not (images and self._why_not):
            return request, ()
        if needed := next((image for image in images if not image.optional), None):
            raise ModelError(
                f"{needed.name} is an image, and {self._name} cannot see ({self._why_not}). "
                "Name a `model` that can, or give the text."
            )
        messages = tuple(map(_without_images, request.messages))
        return request.model_copy(update={"messages": messages}), tuple(i.name for i in images)

    def learn(self, failure: Failure, request: Request) -> bool:
        """Whether the failure says that it takes no images."""
        if not request.images or failure.cause is Cause.RATE_LIMIT or failure.says(FILTERED):
            return False
        refused = failure.says(_ONLY_TEXT) or (failure.says(_IMAGES) and failure.says(_NOT_TAKEN))
        if refused := refused and not failure.says(_ABOUT_THESE_IMAGES):
            self._why_not = f"it said: {failure.text[:200].rstrip('.')}"
        return refused

    async def _ask_ollama(self) -> None:
        """Some of its releases drop the images in silence, and let the model guess."""
        with suppress(Failure, TimeoutError):
            shown = await self._endpoint.look_up("api/show", {"model": self._profile.model})
            self._is_known = True
            if (abilities := as_list(shown.get("capabilities"))) and "vision" not in abilities:
                self._why_not = "Ollama lists no vision for it"


def _without_images(turn: Message) -> Message:
    lines = [f"[{image.name} is an image, which you cannot see.]" for image in turn.images]
    return turn.model_copy(update={"content": "\n".join([*lines, turn.content]), "images": ()})
