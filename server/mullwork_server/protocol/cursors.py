"""Places in what is paged. A cursor knows what it was made for, so pages never mix two answers."""

import re
from dataclasses import dataclass
from typing import Self

from mullwork.core.journal import digest
from mullwork.core.types.errors import Refused

_FORM = re.compile(r"(result|answer|trace)-([0-9]{1,12})-([0-9a-f]{8})")


@dataclass(frozen=True)
class Cursor:
    view: str
    offset: int
    of: str

    @classmethod
    def first(cls, view: str, whole: object) -> Self:
        return cls(view, 0, digest(whole)[:8])

    @classmethod
    def read(cls, text: str) -> Self:
        match = _FORM.fullmatch(text.strip())
        if match is None:
            raise Refused(
                "`cursor` must be a reply's `next_cursor`. Leave it out for the first page."
            )
        return cls(match[1], int(match[2]), match[3])

    @classmethod
    def into(cls, view: str, whole: object, given: Self | None) -> Self:
        first = cls.first(view, whole)
        if given and given.of != first.of:
            raise Refused(
                f"That cursor is for another run, or the {view} has changed since. Wait until "
                "the run has ended, then start again without `cursor`."
            )
        return given or first

    def after(self, count: int) -> str:
        return f"{self.view}-{self.offset + count}-{self.of}"
