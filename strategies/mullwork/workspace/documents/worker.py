"""The child process: it answers pickled requests until its input ends."""

import os
import pickle
import sys
from contextlib import suppress

from mullwork.core.text import one_line
from mullwork.core.types.errors import Refused
from mullwork.workspace.documents.document import Document, Sheet
from mullwork.workspace.documents.kinds import read_into

MAX_MEMORY_BYTES = 2 * 2**30


def read_document(data: bytes, name: str, kind: str, wants_images: bool) -> Document:
    document = Document(name, wants_images)
    read_into(document, data, kind)
    document.end()
    return document


def read_sheets(data: bytes, name: str) -> list[Sheet]:
    from mullwork.workspace.documents.xlsx import sheets_of

    return sheets_of(data, name, as_displayed=False)


def _answer(function: str, data: bytes, name: str, *rest: object) -> object:
    try:
        return globals()[function](data, name, *rest)
    except Refused as refusal:
        return refusal
    except MemoryError:
        return Refused(f"{name} needs more than the limit of 2 GB of memory to read.")
    except Exception as error:  # Each library has its own ways to fail on a bad file.
        why = one_line(str(error) or type(error).__name__, 150).rstrip(".")
        return Refused(f"{name} is damaged, or is not what its name says ({why}).")


def main() -> None:
    if sys.platform == "linux":
        import resource

        with suppress(ValueError):  # The limit is lower already.
            resource.setrlimit(resource.RLIMIT_DATA, (MAX_MEMORY_BYTES, MAX_MEMORY_BYTES))
    with os.fdopen(os.dup(1), "wb") as replies, suppress(EOFError):
        os.dup2(2, 1)  # What a library prints must not get among the replies.
        while True:
            pickle.dump(_answer(*pickle.load(sys.stdin.buffer)), replies)
            replies.flush()


if __name__ == "__main__":
    main()
