"""The workspace: the one folder whose files a caller may name, and reading them."""

import hashlib
import os
import posixpath
import re
import stat
import unicodedata
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path

from mullwork.core.text import fix_surrogates
from mullwork.core.types.errors import Refused
from mullwork.core.types.task import File
from mullwork.workspace.decoding import guess_note, is_guess
from mullwork.workspace.documents import MARKUP, kind_of
from mullwork.workspace.exclusions import is_secret
from mullwork.workspace.globbing import GlobSearch, is_glob
from mullwork.workspace.loading import SOURCE, Reading, file_of
from mullwork.workspace.tables import Table, read_table

MAX_FILES = 2_000
MAX_FILE_BYTES = 10_000_000
MAX_TOTAL_BYTES = 40_000_000
MAX_DOCUMENT_BYTES = 50_000_000
MAX_TOTAL_CHARS = 100_000_000
"""Of the text and images that are read, all of which are stored with the run."""
MAX_PATH_LENGTH = 1_024


@dataclass(frozen=True)
class Unreadable:
    """A file or folder that was not read."""

    path: str
    reason: str
    """A sentence that names the path."""


@dataclass(frozen=True)
class Selection:
    """The files that some paths, folders and globs stand for."""

    files: tuple[File, ...]
    skipped: tuple[Unreadable, ...]
    """What a glob or folder matched but did not yield."""

    @property
    def notes(self) -> list[str]:
        """What to tell the caller about skipped matches and guessed encodings."""
        skipped = _summary(item.reason for item in self.skipped)
        guesses = _summary(guess_note(file.path, file.encoding) for file in self.files)
        return [note for note in (skipped and f"Skipped: {skipped}", guesses) if note]


class Workspace:
    """Every method blocks on the disk, and raises Refused for what cannot be read."""

    def __init__(self, root: Path) -> None:
        self.root = root.expanduser().resolve()
        if not self.root.is_dir():
            raise Refused(f"The workspace {root} is not a folder. Check MULLWORK_WORKSPACE.")

    def read(self, files: Sequence[str], edit: Sequence[str] = ()) -> tuple[File, ...]:
        """Read paths, folders and globs. Those in `edit` are editable, and need not exist."""
        return self.select(files, edit).files

    def select(
        self, files: Sequence[str], edit: Sequence[str] = (), reading: Reading = Reading.AS_SEEN
    ) -> Selection:
        """The same as `read`, with the matches that were skipped."""
        _limit_count(len(set(files) | set(edit)))
        chosen: dict[str, File] = {}
        skipped: list[Unreadable] = []
        sizes: dict[str, int] = {}
        named = self._named(edit)
        for editable, patterns in ((False, files), (True, edit)):
            for pattern in dict.fromkeys(patterns):
                selection = self._expand(pattern, sizes, reading, editable)
                skipped += selection.skipped
                for file in selection.files:
                    if editable:
                        _require_round_trip(file)
                    by_glob = editable and file.path not in named
                    chosen[file.path] = file.model_copy(
                        update={"editable": editable, "by_glob": by_glob}
                    )
        unread = [item for item in dict.fromkeys(skipped) if item.path not in chosen]
        return Selection(tuple(chosen.values()), tuple(unread))

    def each(self, pattern: str, reading: Reading = Reading.AS_SEEN) -> list[File | Unreadable]:
        """Every file that matches, in order of path, or why it cannot be read."""
        pattern, reading = _with_reading(pattern, reading)
        paths, passed_over = self.find(pattern)
        if not paths:
            raise self._no_match(pattern, passed_over)
        self._limit(paths, {})
        return list({item.path: item for item in self._load_all(paths, reading, True)}.values())

    def table(self, name: str) -> Table:
        """A workbook's sheet may follow its name, after a #."""
        given, sheet = name, ""
        if match := re.fullmatch(r"(.+?\.xls[xm])#(.+)", name.strip(), re.IGNORECASE):
            given, sheet = match.groups()
        path = self._relative(given)
        if not os.path.lexists(self.root / path):
            if is_glob(path):
                raise Refused("`rows` names one table, and no glob. For many files, use `each`.")
            raise self._no_match(given, ())
        path = self._resolve(path)
        return read_table(self._bytes(path, MAX_TOTAL_BYTES), path, sheet)

    def changed(self, files: Iterable[File]) -> list[str]:
        """The paths of those files that are no longer on disk as they were read."""
        return [file.path for file in files if self._digest(file.path) != file.digest]

    def size_of(self, edit: Sequence[str], each: str | None) -> int:
        """The most bytes of `edit` that one prompt would hold. None of them is read."""
        sizes = {}
        for path in (path for pattern in edit for path in self.find(pattern)[0]):
            with suppress(OSError):
                sizes[path] = (self.root / path).stat().st_size
        own_turn = [
            sizes.pop(path) for path in (self.find(each)[0] if each else ()) if path in sizes
        ]
        return sum(sizes.values()) + max(own_turn, default=0)

    def patterns(self, edit: Sequence[str]) -> tuple[tuple[str, ...], tuple[str, ...]]:
        """`edit` as relative patterns, and those among them that may be one file."""
        _limit_count(len(edit))
        patterns, named = [], []
        for given in edit:
            path = self._relative(given)
            is_folder = (self.root / path).is_dir() or given.endswith(("/", "\\"))
            if is_glob(path) and not os.path.lexists(self.root / path):
                patterns.append(path)
                continue
            patterns.append(self._resolve(path, folder=is_folder))
            named += [] if is_folder else patterns[-1:]
        return tuple(dict.fromkeys(patterns)), tuple(named)

    def find(self, pattern: str) -> tuple[list[str], list[Unreadable]]:
        """The paths that a path, folder or glob stands for, and what it passed over."""
        path = self._relative(pattern.removesuffix(SOURCE))
        if os.path.lexists(self.root / path):
            if not os.path.isdir(self.root / path):  # noqa: PTH112
                return [path], []
            folder = self._resolve(path, folder=True)
            path = "**" if folder == "." else f"{folder}/**"
        elif not is_glob(path):
            return [], []
        search = GlobSearch(self.root)
        paths = search.match(path)
        left = sorted(search.passed_over.items())
        return paths, [Unreadable(name, f"{name} {reason}.") for name, reason in left]

    def load(self, name: str, reading: Reading = Reading.AS_SEEN, images: bool = True) -> File:
        """Read one file. A link gives its target, since that is what a patch must change."""
        path = self._resolve(self._relative(name))
        return file_of(self._bytes(path), path, name, reading, images)

    def try_load(self, path: str, reading: Reading, images: bool) -> File | Unreadable:
        try:
            return self.load(path, reading, images)
        except Refused as refusal:
            return Unreadable(fix_surrogates(path), fix_surrogates(str(refusal)))

    def _load_all(
        self, paths: list[str], reading: Reading, images: bool
    ) -> list[File | Unreadable]:
        items, chars = [], 0
        for path in paths:
            items.append(item := self.try_load(path, reading, images))
            if isinstance(item, File):
                chars += len(item.text) + sum(len(image.data) for image in item.images)
            if chars > MAX_TOTAL_CHARS:
                raise Refused(
                    f"The text and images come to over {MAX_TOTAL_CHARS:,} bytes. Name fewer."
                )
        return items

    def _expand(
        self, pattern: str, sizes: dict[str, int], reading: Reading, may_be_new: bool
    ) -> Selection:
        pattern, reading = _with_reading(pattern, Reading.SOURCE if may_be_new else reading)
        path = self._relative(pattern)
        paths, skipped = self.find(pattern)
        self._limit(paths, sizes)
        if paths == [path]:
            return Selection((self.load(path, reading),), ())
        if not paths and not os.path.lexists(self.root / path) and not {"*", "?"} & set(path):
            real = self._resolve(path)
            if may_be_new and not pattern.endswith(("/", "\\")):
                return Selection((self._new(real),), ())
        # A folder's icons are not worth paying for, and would need a model that can see.
        items = self._load_all(paths, reading, images=_names_a_suffix(path))
        files = tuple(item for item in items if isinstance(item, File))
        skipped = [item for item in items if isinstance(item, Unreadable)] + skipped
        if not files:
            raise self._no_match(pattern, skipped)
        return Selection(files, tuple(skipped))

    def _named(self, patterns: Sequence[str]) -> set[str]:
        """The real paths of the files that the patterns name one by one."""
        paths = (os.path.realpath(self.root / self._relative(pattern)) for pattern in patterns)
        return {Path(os.path.relpath(path, self.root)).as_posix() for path in paths}

    def _new(self, path: str) -> File:
        if any(os.path.isfile(parent) for parent in (self.root / path).parents):  # noqa: PTH113
            raise Refused(f"{path} cannot be made: part of that path is a file, not a folder.")
        return File(path=path, text="")

    def _relative(self, name: str) -> str:
        """The name as a tidy relative path, links not yet followed."""
        if not name.strip() or len(name) > MAX_PATH_LENGTH or "\0" in name:
            raise Refused(f"{name[:80]!r} is not a path of 1 to {MAX_PATH_LENGTH:,} characters.")
        if name != fix_surrogates(name):
            raise Refused(f"The name of {fix_surrogates(name)} is not valid Unicode. Rename it.")
        slashed = name.strip().replace("\\", "/")
        for spelling in (name, *(unicodedata.normalize(f, slashed) for f in ("NFC", "NFD"))):
            if os.path.lexists(self.root / spelling):
                slashed = Path(spelling).as_posix()
                break
        given = Path.home() / slashed[2:] if slashed.startswith("~/") else Path(slashed)
        if given.is_absolute():
            # The caller may know the workspace by way of a link, as /tmp is on macOS.
            starts = [p for p in (given, *given.parents) if Path(os.path.realpath(p)) == self.root]
            slashed = given.relative_to(starts[-1]).as_posix() if starts else ".."
        path = posixpath.normpath(slashed)
        if path.split("/")[0] == ".." or path[1:3] == ":/":
            raise Refused(f"{name} is outside the workspace, {self.root}. Name a path inside it.")
        return path

    def _resolve(self, path: str, folder: bool = False) -> str:
        real = Path(os.path.realpath(self.root / path))
        if not real.is_relative_to(self.root):
            raise Refused(f"{path} leads outside the workspace by a link, so it is not read.")
        target = real.relative_to(self.root).as_posix()
        for *parents, name in (path.split("/"), target.split("/")):
            if is_secret(name, folder=folder) or any(is_secret(p, folder=True) for p in parents):
                raise Refused(f"{path} may hold secrets, so it is never read or edited.")
        return target

    def _bytes(self, path: str, limit: int | None = None) -> bytes:
        full, limit = self.root / path, limit or _max_bytes(path)
        try:
            status = full.stat()
            if not stat.S_ISREG(status.st_mode):
                raise Refused(f"{path} is not a regular file, so it is not read.")
            if status.st_size > limit:
                raise Refused(f"{path} is over the limit of {limit:,} bytes for a file.")
            with full.open("rb") as stream:
                return stream.read(status.st_size or limit)
        except FileNotFoundError:
            raise Refused(f"{path} does not exist in the workspace.") from None
        except OSError as error:
            raise Refused(f"{path} cannot be read ({error.strerror}).") from None

    def _digest(self, path: str) -> str | None:
        if not os.path.lexists(self.root / path):
            return ""
        with suppress(Refused):
            return hashlib.sha256(self._bytes(self._resolve(path))).hexdigest()
        return None

    def _limit(self, paths: list[str], sizes: dict[str, int]) -> None:
        """Add `paths` to `sizes`, and refuse too much before any of it is read."""
        _limit_count(len(sizes.keys() | paths))
        for path in paths:
            with suppress(OSError):
                size = (self.root / path).stat().st_size
                sizes[path] = size if size <= MAX_FILE_BYTES and not _is_packed(path) else 0
        if sum(sizes.values()) > MAX_TOTAL_BYTES:
            raise Refused(f"The files come to over {MAX_TOTAL_BYTES:,} bytes. Name fewer.")

    def _no_match(self, pattern: str, skipped: Sequence[Unreadable]) -> Refused:
        message = f"No readable file in {self.root} matches {pattern!r}."
        if nearest := self._nearest(self._relative(pattern), {item.path for item in skipped}):
            message += f" Did you mean {nearest!r}?"
        return Refused(f"{message} {_summary(item.reason for item in skipped)}".strip())

    def _nearest(self, path: str, unreadable: set[str]) -> str | None:
        try:
            known = [name for name in GlobSearch(self.root).match("**") if name not in unreadable]
        except Refused:
            return None
        base = posixpath.basename(path).lower()
        namesakes = [name for name in known if posixpath.basename(name).lower() == base]
        # Comparing is slow, so it is kept for the names that begin most alike.
        known.sort(key=lambda name: -len(os.path.commonprefix([name, path])))  # noqa: RUF071
        close = get_close_matches(path, namesakes or known[:2_000], 1, 0 if namesakes else 0.5)
        return fix_surrogates(close[0]) if close else None


def _with_reading(pattern: str, reading: Reading) -> tuple[str, Reading]:
    return pattern.removesuffix(SOURCE), Reading.SOURCE if pattern.endswith(SOURCE) else reading


def _names_a_suffix(pattern: str) -> bool:
    return is_glob(pattern) and bool(re.search(r"\.[^./*]+\Z", pattern))


def _is_packed(path: str) -> bool:
    """Its size says little of how much text it has."""
    return kind_of(path) not in ("", *MARKUP)


def _max_bytes(path: str) -> int:
    return MAX_DOCUMENT_BYTES if _is_packed(path) or kind_of(path) == "eml" else MAX_FILE_BYTES


def _limit_count(count: int) -> None:
    if count > MAX_FILES:
        raise Refused(f"That is {count:,} files, and the limit is {MAX_FILES:,}. Name fewer.")


def _require_round_trip(file: File) -> None:
    """A patch is made from the decoded text, so that text must encode to the very same bytes."""
    if not is_guess(file.encoding):
        return
    from mullwork.workspace.edits import file_bytes

    with suppress(UnicodeEncodeError):
        if hashlib.sha256(file_bytes(file, file.text)).hexdigest() == file.digest:
            return
    raise Refused(
        f"{file.path} cannot be edited: it was read as {file.encoding}, and saving it as that "
        "would change bytes that no edit touched. Save it as UTF-8 first."
    )


def _summary(sentences: Iterable[str]) -> str:
    """The first five, and a count of the rest."""
    distinct = list(dict.fromkeys(filter(None, sentences)))
    more = f" And {len(distinct) - 5:,} more." if len(distinct) > 5 else ""
    return fix_surrogates(" ".join(distinct[:5])) + more
