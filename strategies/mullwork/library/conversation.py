"""What a follow-up needs of the runs before it. The server has its store for this."""

import weakref
from dataclasses import dataclass, replace
from pathlib import Path

from mullwork.core.journal import Journal
from mullwork.core.registry import Runtime
from mullwork.core.result import Result
from mullwork.core.runner.kept_state import state_after
from mullwork.core.runner.run import Run
from mullwork.core.types.errors import Refused
from mullwork.core.types.job import Job, States
from mullwork.follow_up import Arguments, EarlierRun


@dataclass(frozen=True)
class Conversation:
    """The runs so far, oldest first. It never changes, so a result can be followed up twice."""

    runs: tuple[EarlierRun, ...]
    state: States
    strategy: object
    """That of the last run: its class, or the instance if one was given."""
    workspace: Path


_conversations = weakref.WeakValueDictionary[str, Conversation]()
"""By run id. It is not in the result, which must stay plain data that can be pickled and stored."""


def conversation_of(result: object) -> Conversation:
    if not isinstance(result, Result):
        raise Refused(f"`from_run` takes the earlier Result itself, not a {type(result).__name__}.")
    if result.status == "waiting":
        raise Refused("That run is waiting for approval. Answer or cancel it, then follow up.")
    if (found := _conversations.get(result.run_id)) is None:
        raise Refused(
            "`from_run` needs the Result that a run in this process returned. To go on from a "
            "stored one, give its task and answer in `messages`."
        )
    return found


class FollowableRun(Run):
    """A run that is remembered for as long as its result is."""

    def __init__(
        self, job: Job, runtime: Runtime, journal: Journal, arguments: Arguments, past: Conversation
    ) -> None:
        super().__init__(job, runtime, journal=journal)
        self._arguments = arguments
        self._past = past

    async def execute(self) -> Result:
        result = await super().execute()
        # A copy, since a reference to the result itself would keep it alive.
        this = EarlierRun(self.job.strategy, self._arguments, result.model_copy())
        state = state_after(self.job, self.journal.entries)
        conversation = replace(self._past, runs=(*self._past.runs, this), state=state)
        _conversations[self.id] = conversation
        weakref.finalize(result, lambda kept: None, conversation)  # Holds it until then.
        return result
