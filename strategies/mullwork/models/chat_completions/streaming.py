"""Whether a model is asked to stream, which keeps a gateway from dropping a long thought."""

from typing import Any

from mullwork.models.http.failures import Failure

FIELDS = ("stream", "stream_options")


class Streaming:
    """The fields that ask for a stream, less those that one model has refused."""

    def __init__(self, extra_body: dict[str, Any]) -> None:
        options = extra_body.get("stream_options", {"include_usage": True})
        is_wanted = extra_body.get("stream", True)
        self.fields = {"stream": True, "stream_options": options} if is_wanted else {}
        self.has_worked = False

    def stop(self) -> None:
        self.fields = {}

    def learn(self, failure: Failure, sent: dict[str, Any]) -> bool:
        """Drop the field that a refusal names. False if it names neither."""
        if "stream_options" in sent and failure.says(r"stream_options|include_usage"):
            self.fields.pop("stream_options", None)
        elif "stream" in sent and failure.says(r"\bstream(ing)?\b"):
            self.stop()
        else:
            return False
        return True
