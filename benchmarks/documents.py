"""Reads every document under a folder, and counts by kind those that are read and refused.

    python benchmarks/documents.py --data FOLDER

The files are other projects' test sets, in which many are encrypted, empty or damaged on purpose.
"""

import time
from collections import Counter

from harness import data_parser, print_table

from mullwork import Refused
from mullwork.workspace import Workspace
from mullwork.workspace.documents import kind_of

CAUSES = {"is encrypted": "encrypted", "no text": "no text", "limit": "over a limit"}
OUTCOMES = ["read", *CAUSES.values(), "damaged"]


def main() -> None:
    folder = data_parser(__doc__).parse_args().data
    workspace, counts, slowest = Workspace(folder), Counter(), (0.0, "")
    for path in sorted(path for path in folder.rglob("*") if kind_of(path.name)):
        name, began, outcome = path.relative_to(folder).as_posix(), time.monotonic(), "read"
        try:
            workspace.load(name)
        except Refused as refusal:
            outcome = next((CAUSES[cue] for cue in CAUSES if cue in str(refusal)), "damaged")
            print(refusal)
        counts[kind_of(name), outcome] += 1
        slowest = max(slowest, (time.monotonic() - began, name))
    kinds = sorted({kind for kind, _ in counts})
    print_table(["kind", *OUTCOMES], ([k, *(counts[k, each] for each in OUTCOMES)] for k in kinds))
    print(f"\nThe slowest took {slowest[0]:.1f} s: {slowest[1]}")


if __name__ == "__main__":
    main()
