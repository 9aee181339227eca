"""Reading and writing in a folder that a command has been in, without following its links.

No process of the command is left at these times, so nothing changes between a test and a use.
"""

import os
import stat
from pathlib import Path, PurePosixPath

from mullwork.core.types.snapshot import Content
from mullwork.sandbox.watchdog import remove


def first_link(top: Path, path: str) -> Path | None:
    """The outermost link on the way from `top` to `path`, which may be that link."""
    parts = PurePosixPath(path).parts
    places = (top.joinpath(*parts[: depth + 1]) for depth in range(len(parts)))
    return next((place for place in places if os.path.islink(place)), None)  # noqa: PTH114


def read(place: Path) -> Content:
    """A regular file or a link, whose folders are known not to be links."""
    mode = place.lstat().st_mode
    if stat.S_ISLNK(mode):
        return Content.of(os.fsencode(place.readlink()), "link")
    if not mode & stat.S_IRUSR:
        place.chmod(mode | stat.S_IRUSR)
    return Content.of(place.read_bytes(), "executable" if mode & stat.S_IXUSR else "file")


def write(top: Path, path: str, content: Content | None) -> None:
    """Whatever is in the way is removed. None only removes."""
    *folders, name = PurePosixPath(path).parts
    place = top
    for folder in folders:
        place /= folder
        if place.is_symlink() or not place.is_dir():
            if content is None:
                return
            place.unlink(missing_ok=True)
            place.mkdir()
    place /= name
    was_executable = not place.is_symlink() and place.is_file() and place.stat().st_mode & 0o100
    if place.is_symlink() or not place.is_dir():
        place.unlink(missing_ok=True)
    elif content:
        remove(place)
    if content and content.kind == "link":
        place.symlink_to(os.fsdecode(content.data))
    elif content:
        place.write_bytes(content.data)
        if content.kind == "executable" or (content.kind is None and was_executable):
            place.chmod(0o755)


def write_all(top: Path, files: dict[str, Content | None]) -> None:
    """Removals go first, since a folder may take the place of a file."""
    for path in sorted(files, key=lambda path: files[path] is not None):
        write(top, path, files[path])
