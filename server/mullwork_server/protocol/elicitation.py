"""Asking the host's user to approve a waiting call, in the protocols that have elicitation."""

import logging
import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Self

from mcp import types
from mcp_types.version import MODERN_PROTOCOL_VERSIONS, is_version_at_least

from mullwork.core.approval import WaitingCall, as_shown
from mullwork.core.types.errors import Refused
from mullwork_server.protocol.request import RequestContext
from mullwork_server.runs.redacting import CALL_HOLDS_A_KEY

log = logging.getLogger("mullwork")
MAX_AT_ONCE = 20
"""How many calls are asked about before those approved are made."""
MAX_ROUNDS = 8
"""Of questions in one tool call, under the stateless protocol. The SDKs' clients fail past 10."""
_NO_FIELDS = {"type": "object", "properties": {}}
_STATE = re.compile(r"([0-9a-f]{24})/([0-9]{1,3})/([0-9]+\.[0-9]+)")


class Answers(NamedTuple):
    """What the user said of some calls."""

    by_id: dict[str, bool]
    complete: bool
    """False if a question was dismissed or failed, after which no more are put."""

    @classmethod
    def read(cls, responses: Mapping[str, Any]) -> Self:
        """From elicitation results, as models or as JSON. Anything else is no answer."""
        by_id = {}
        for call_id, given in responses.items():
            is_json = isinstance(given, dict)
            action = given.get("action") if is_json else getattr(given, "action", None)
            if action in ("accept", "decline"):
                by_id[call_id] = action == "accept"
        return cls(by_id, complete=0 < len(by_id) == len(responses))


class RoundTrip(NamedTuple):
    """The `requestState` of a call that is retried with answers.

    It is not signed, since it grants nothing that `resume_run` would not grant the same caller.
    """

    run_id: str
    rounds: int
    seconds: float
    """What is left of the call's `wait`."""

    @classmethod
    def read(cls, state: str) -> Self:
        if found := _STATE.fullmatch(state):
            return cls(found[1], int(found[2]), float(found[3]))
        raise Refused("`requestState` is not one that this server gave.")

    def asking(self, calls: Sequence[WaitingCall]) -> types.InputRequiredResult:
        state = f"{self.run_id}/{self.rounds}/{self.seconds:.3f}"
        return types.InputRequiredResult(input_requests=requests_for(calls), request_state=state)


def can_ask(ctx: RequestContext) -> bool:
    capabilities = ctx.session.client_capabilities
    modes = capabilities.elicitation if capabilities else None
    # A client that names no mode is from before there were any, and has forms.
    has_forms = modes is not None and (modes.form is not None or modes.url is None)
    return has_forms and is_version_at_least(ctx.protocol_version, "2025-06-18")


def asks_by_round_trip(ctx: RequestContext) -> bool:
    """The stateless protocol has no request from the server: the question goes in the result."""
    return ctx.protocol_version in MODERN_PROTOCOL_VERSIONS


def requests_for(calls: Sequence[WaitingCall]) -> dict[str, Any]:
    return {
        call["id"]: types.ElicitRequest(
            params=types.ElicitRequestFormParams(
                message=_question(call), requested_schema=_NO_FIELDS
            )
        )
        for call in calls
    }


async def ask(ctx: RequestContext, calls: Sequence[WaitingCall]) -> Answers:
    """For the protocols with a handshake."""
    responses: dict[str, Any] = {}
    for call in calls:
        try:
            given = await ctx.session.elicit_form(_question(call), _NO_FIELDS, ctx.request_id)
        except Exception as error:  # Whatever the host did, the run can go on waiting.
            log.warning("The host did not ask for approval (%s).", type(error).__name__)
            given = None
        responses[call["id"]] = given
        if not Answers.read(responses).complete:
            break
    return Answers.read(responses)


def _question(call: WaitingCall) -> str:
    about = f" for {as_shown(call['file'])}" if "file" in call else ""
    warning = f" {CALL_HOLDS_A_KEY}" if call.get("redacted") else ""
    return (
        f"Allow Mullwork to call {call['tool']}{about}, once, with these arguments?{warning}\n\n"
        + as_shown(call["arguments"], indent=2)
    )
