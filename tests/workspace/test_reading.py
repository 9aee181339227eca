import os
import subprocess

import pytest

from mullwork.core.types.errors import Refused
from mullwork.workspace import Unreadable, Workspace
from mullwork.workspace.reading import MAX_FILE_BYTES, MAX_FILES

KEY = "-----BEGIN " + "PRIVATE KEY-----\n" + "A" * 64 + "\n"
SECRETS = [
    ".env",
    "src/.env.local",
    ".ENV",
    "prod.env",
    "id_rsa",
    "tls.pem",
    ".git/config",
    "k.txt",
]


@pytest.fixture
def root(tmp_path):
    root = tmp_path / "shop"
    subprocess.run(["git", "init", "-q", root], check=True)
    plain = [
        *("src/cart.py", "src/deep/tax.py", "app/[id]/page.tsx", "app/[id].tsx", "app/i.tsx"),
        *("node_modules/x/index.py", "env2/pyvenv.cfg", "env2/lib.py", "build/out.py"),
        *(".env.example", ".github/ci.yml", *SECRETS[:-2]),
    ]
    for name in plain:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(f"in {name}\n")
    (root / "k.txt").write_text(KEY)
    (root / ".gitignore").write_text("build/\n")
    (root / "src/logo.png").write_bytes(b"\x89PNG\0\0")
    (tmp_path / "outside.txt").write_text("canary")
    (root / "src/out.txt").symlink_to(tmp_path / "outside.txt")
    (root / "up").symlink_to(tmp_path)
    (root / "innocent.txt").symlink_to(".env")
    os.mkfifo(root / "pipe")
    return root


def paths(files):
    return [file.path for file in files]


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [
        ("src/cart.py", ["src/cart.py"]),
        (".\\src\\cart.py", ["src/cart.py"]),
        ("{root}/src/../src/cart.py", ["src/cart.py"]),
        ("{root}/src/*.py", ["src/cart.py"]),
        ("src/", ["src/cart.py", "src/deep/tax.py"]),
        ("**/*.py", ["src/cart.py", "src/deep/tax.py"]),
        ("src/**.py", ["src/cart.py", "src/deep/tax.py"]),
        ("**/{cart,tax}.py", ["src/cart.py", "src/deep/tax.py"]),
        ("app/[id].tsx", ["app/[id].tsx"]),
        ("app/[id]/*.tsx", ["app/[id]/page.tsx"]),
        ("app/[id]", ["app/[id]/page.tsx"]),
        ("build/*.py", ["build/out.py"]),
        (".github", [".github/ci.yml"]),
        (".env*", [".env.example"]),
    ],
)
def test_paths_folders_and_globs_are_read(root, pattern, expected):
    files = Workspace(root).read([pattern.replace("{root}", str(root))])
    assert [(file.path, file.text) for file in files] == [(p, f"in {p}\n") for p in expected]


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        *((name, "secrets|private key") for name in [*SECRETS, "innocent.txt", ".git"]),
        *((name, "outside") for name in ["../outside.txt", "src/out.txt", "up/outside.txt", "up"]),
        ("/elsewhere/a.py", "outside"),
        ("C:\\code\\a.py", "outside"),
        ("pipe", "not a regular file"),
        ("src/logo.png", "damaged|binary"),
    ],
)
@pytest.mark.parametrize("editing", [False, True])
def test_what_must_not_be_read_is_refused_by_name(root, name, reason, editing):
    with pytest.raises(Refused, match=reason) as refusal:
        Workspace(root).read(*([[], [name]] if editing else [[name]]))
    assert name in str(refusal.value)


@pytest.mark.parametrize("pattern", ["up/*.txt", "../*.txt", ".git/*", ".g*/config", "**/*.pem"])
def test_a_glob_is_no_way_around_a_refusal(root, pattern):
    with pytest.raises(Refused):
        Workspace(root).read([pattern])


def test_a_glob_says_what_it_skipped_and_why(root):
    selection = Workspace(root).select(["."])
    assert {path.split("/")[0] for path in paths(selection.files)} == {"app", "src"}
    reasons = {item.path: item.reason for item in selection.skipped}
    assert "is an image" in reasons["src/logo.png"]
    assert "secrets" in reasons[".env"]
    assert all("ignored" in reasons[name] for name in ("build/", "env2/", "node_modules/"))
    assert selection.notes[0].startswith("Skipped: ")


def test_edit_marks_files_and_may_name_a_new_one(root):
    files = Workspace(root).read(["src"], ["src/cart.py", "new/[slug].py"])
    assert [(f.path, f.editable, bool(f.digest)) for f in files] == [
        ("src/cart.py", True, True),
        ("src/deep/tax.py", False, True),
        ("new/[slug].py", True, False),
    ]


@pytest.mark.parametrize(
    "name", ["up/new.py", ".git/hooks/x", "src/cart.py/x", "", "a\0", "x/*.py"]
)
def test_a_new_file_needs_a_place_where_it_can_be(root, name):
    with pytest.raises(Refused):
        Workspace(root).read([], [name])


@pytest.mark.parametrize("pattern", ["src/crat.py", "cart.py", "scr/c*.py", "SRC/Cart.py"])
def test_no_match_gives_the_nearest_name(root, pattern):
    with pytest.raises(Refused, match=r"Did you mean 'src/cart\.py'"):
        Workspace(root).read([pattern])


def test_each_goes_on_past_a_bad_file(root):
    (root / os.fsdecode(b"src/z\xff.py")).touch()
    items = Workspace(root).each("src/*")
    assert [(item.path, isinstance(item, Unreadable)) for item in items] == [
        ("src/cart.py", False),
        ("src/logo.png", True),
        ("src/out.txt", True),
        ("src/z\ufffd.py", True),
    ]


def test_changed_lists_edited_deleted_and_created_files(root):
    workspace = Workspace(root)
    files = workspace.read(["src", "app/i.tsx"], ["new.py", "never.py"])
    assert workspace.changed(files) == []
    (root / "src/cart.py").write_bytes(b"in src/cart.py\r\n")
    (root / "app/i.tsx").unlink()
    (root / "new.py").touch()
    assert workspace.changed(files) == ["src/cart.py", "app/i.tsx", "new.py"]


def test_too_much_is_refused_with_the_limit(tmp_path):
    for number in range(MAX_FILES + 1):
        (tmp_path / f"{number}.txt").touch()
    for number in range(6):
        with (tmp_path / f"{number}.big").open("wb") as file:
            file.truncate(MAX_FILE_BYTES + (number == 0))
    for pattern, limit in (("*.txt", "2,000"), ("0.big", "10,000,000"), ("*.big", "40,000,000")):
        with pytest.raises(Refused, match=limit):
            Workspace(tmp_path).read([pattern])
