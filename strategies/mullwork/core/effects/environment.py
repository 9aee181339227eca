"""A branch's working copy. It is a snapshot: the folder on disk is made only when it is used."""

from dataclasses import dataclass, field

from mullwork.core.types.check import Candidate
from mullwork.core.types.snapshot import Snapshot
from mullwork.core.types.working_copy import Action, StepResult, WorkingCopies


@dataclass
class Environment:
    """Branches that run in turn share one. An attempt or a parallel branch gets a fork."""

    copies: WorkingCopies
    snapshot: Snapshot = field(default_factory=Snapshot)

    async def exec(self, name: str, action: Action) -> StepResult:
        """The step counts only once it is journaled, and given to `advance`."""
        return await self.copies.step(self.snapshot, name, action)

    def advance(self, changed: Snapshot) -> None:
        self.snapshot = self.snapshot.then(changed)

    def fork(self, start: Snapshot | None = None) -> "Environment":
        return Environment(self.copies, start or self.snapshot)

    async def diff(self) -> Candidate:
        return await self.copies.candidate(self.snapshot)
