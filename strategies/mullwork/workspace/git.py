"""Running git, on the user's repository and on folders that no model has been in."""

import os
import subprocess
import tempfile
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

from mullwork.core.types.errors import Refused
from mullwork.core.types.snapshot import Changes, Content, FileChange

_MODES = {"file": "100644", "executable": "100755", "link": "120000", None: "100644"}
_PRIVATE_CONFIG = """\
[core]
    # A copy keeps each file's size and time, so the index stays good for it.
    checkStat = minimal
    trustctime = false
[user]
    name = Mullwork
    email = mullwork@localhost
[gc]
    auto = 0
"""


def in_workspace(
    root: Path, *args: str, given: bytes = b"", seconds: float = 60
) -> subprocess.CompletedProcess[bytes]:
    """With the user's settings. Raises Refused if git does not run."""
    # A repository's own config could name a program to run as its file monitor.
    options = ("-c", "core.fsmonitor=false", "--no-optional-locks", "-C", str(root))
    return _run([*options, *args], given, None, seconds)


def ignored_among(root: Path, paths: Collection[str], git_dir: Path) -> set[str]:
    """By the rules of the workspace's repository, or if it has none, by its .gitignore files."""
    given = b"".join(os.fsencode(f"./{path}") + b"\0" for path in paths)
    own = () if is_kept_in_git(root) else (f"--git-dir={git_dir}", "--work-tree=.")
    done = in_workspace(root, *own, "check-ignore", "-z", "--stdin", given=given)
    return {path.removeprefix("./") for path in os.fsdecode(done.stdout).split("\0") if path}


def is_kept_in_git(root: Path) -> bool:
    """Whether the workspace is in a repository that does not ignore it as a whole."""
    prefix = _prefix(root)
    return prefix == "" or bool(prefix and in_workspace(root, "check-ignore", "-q", ".").returncode)


def tracked_but_ignored(root: Path) -> list[str]:
    done = in_workspace(root, "ls-files", "-z", "--cached", "--ignored", "--exclude-standard")
    return os.fsdecode(done.stdout).split("\0")[:-1]


def commit_all(folder: Path, excluded: Sequence[str], forced: Sequence[str]) -> None:
    """Make `folder` a repository with one commit. `excluded` are lines for its exclude file.

    The `forced` files are committed even if they are ignored.
    """
    _alone(folder, "init", "--quiet", "--template=")
    info = folder / ".git" / "info"
    info.mkdir()
    (info / "exclude").write_bytes(os.fsencode("\n".join(excluded)))
    # `git checkout` must give back the very bytes.
    (info / "attributes").write_text("* -text -filter -ident -working-tree-encoding\n")
    with (folder / ".git" / "config").open("a") as config:
        config.write(_PRIVATE_CONFIG)
    # This puts every file in one pack, which is quick to write and to copy.
    packed = ("-c", "core.bigFileThreshold=0", "-c", "core.compression=1")
    _alone(folder, *packed, "add", "--all", "--ignore-errors", codes=(0, 1))
    paths = b"".join(os.fsencode(path) + b"\0" for path in forced)
    _alone(folder, "update-index", "--add", "-z", "--stdin", given=paths)
    _alone(folder, "commit", "--quiet", "--allow-empty", "--message=Before any change")


def patch_of(changes: Changes, root: Path) -> str:
    """A diff that `git apply` takes in the workspace. What is not UTF-8 text goes as binary."""
    # git counts the paths of its own diffs from the top of the repository.
    prefix = _prefix(root) or ""
    sides = [
        {prefix + path: getattr(change, side) for path, change in changes.items()}
        for side in ("before", "after")
    ]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        _alone(folder, "init", "--quiet", "--bare", "--template=")
        stream = b"".join(part for n, files in enumerate(sides) for part in _commit(n, files))
        _alone(folder, "fast-import", "--quiet", given=stream)
        diff = ("diff-tree", "--patch", "--binary", "--find-renames", "side0", "side1")
        (folder / "info").mkdir()
        opaque = {p for files in sides for p, each in files.items() if each and not _is_text(each)}
        lines = (_quoted(literal(path)) + b" binary\n" for path in opaque)
        (folder / "info" / "attributes").write_bytes(b"".join(lines))
        return _alone(folder, *diff).decode()


def merged(ours: FileChange, theirs: FileChange) -> FileChange | None:
    """Both changes of one file, or None if they conflict."""
    if ours.after == theirs.after:
        return ours
    if not (ours.before and ours.after and theirs.after):
        return None
    with tempfile.TemporaryDirectory() as name:
        sides = {"ours": ours.after, "base": ours.before, "theirs": theirs.after}
        for side, content in sides.items():
            Path(name, side).write_bytes(content.data)
        try:
            data = _alone(Path(name), "merge-file", "--stdout", *sides)
        except Refused:
            return None
    kind = theirs.after.kind if ours.after.kind == ours.before.kind else ours.after.kind
    return FileChange(before=ours.before, after=Content.of(data).model_copy(update={"kind": kind}))


def literal(path: str) -> str:
    """The pattern for this one path, in an exclude or attributes file."""
    return "/" + "".join(f"\\{char}" if char in "*?[\\ " else char for char in path)


def _prefix(root: Path) -> str | None:
    """The workspace's path in its repository, or None if it is in none."""
    done = in_workspace(root, "rev-parse", "--show-prefix")
    return None if done.returncode else os.fsdecode(done.stdout).removesuffix("\n")


def _is_text(content: Content) -> bool:
    return "\0" not in content.text and Content.of(content.data).encoding == "utf-8"


def _commit(number: int, files: dict[str, Content | None]) -> Iterator[bytes]:
    yield b"commit refs/heads/side%d\ncommitter - <> 0 +0000\ndata 0\n" % number
    for path, content in files.items():
        if content:
            mode, data = _MODES[content.kind].encode(), content.data
            yield b"M %b inline %b\ndata %d\n%b\n" % (mode, _quoted(path), len(data), data)


def _quoted(path: str) -> bytes:
    return b'"%b"' % b"".join(b"\\%03o" % byte for byte in os.fsencode(path))


def _alone(folder: Path, *args: str, given: bytes = b"", codes: Sequence[int] = (0,)) -> bytes:
    """With none of the user's settings or hooks."""
    env = {name: os.environ[name] for name in ("PATH", "SYSTEMROOT") if name in os.environ}
    env |= {"GIT_CONFIG_NOSYSTEM": "1", "GIT_CEILING_DIRECTORIES": str(folder.parent)}
    # A resumed run must get the same first commit, since the model's own commits build on it.
    env |= dict.fromkeys(("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"), "2000-01-01T00:00:00Z")
    done = _run(["-C", str(folder), *args], given, env, 600)
    if done.returncode not in codes:
        raise Refused(f"git failed: {done.stderr.decode(errors='replace').strip()[-300:]}")
    return done.stdout


def _run(
    args: Sequence[str], given: bytes, env: dict[str, str] | None, seconds: float
) -> subprocess.CompletedProcess[bytes]:
    try:
        return subprocess.run(
            ["git", *args], input=given, env=env, capture_output=True, timeout=seconds, check=False
        )
    except (OSError, subprocess.SubprocessError) as error:
        raise Refused(f"git is needed, and did not run ({error}). Install it.") from None
