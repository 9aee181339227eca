import pytest

from mullwork.core.types.errors import Refused, ToolError
from mullwork.tools import LocalTools, as_tool
from mullwork.workspace import Workspace


@pytest.fixture
def call(tmp_path):
    (tmp_path / "src").mkdir()
    (tmp_path / "src/a.py").write_bytes("x = 1\r\ndef Café(x):\r\n".encode("utf-16"))
    (tmp_path / "long.txt").write_text("".join(f"line {n}\n" for n in range(1, 2001)))
    (tmp_path / "as.txt").write_text("a" * 100_000 + "!")
    for name in (".env", "tls.key"):
        (tmp_path / name).write_text("canary")

    async def call(name, **arguments):
        [tool] = await LocalTools(Workspace(tmp_path)).select([name])
        assert tool.read_only
        return await tool.call(arguments)

    return call


async def test_files_are_listed_read_and_searched(call):
    assert await call("list_files") == "as.txt\nlong.txt\nsrc/a.py"
    assert await call("read_file", path="src/a.py") == "x = 1\ndef Café(x):"
    for pattern in ("café(x)", r"^def \w+", "é("):
        assert await call("search_files", pattern=pattern) == "src/a.py:2: def Café(x):"


async def test_a_long_file_is_paged_without_a_gap(call):
    *lines, note = (await call("read_file", path="long.txt")).split("\n")
    assert f"start_line={len(lines) + 1}." in note
    more = await call("read_file", path="long.txt", start_line=len(lines) + 1)
    assert more.startswith(f"line {len(lines) + 1}\n")


async def test_a_search_is_bounded_and_skips_secrets(call):
    assert "No line" in await call("search_files", pattern="canary")
    assert "No line" in await call("search_files", pattern="^(a+)+$")
    assert (await call("search_files", pattern="line")).count("\n") == 50


@pytest.mark.parametrize("tool", ["read_file", "list_files", "search_files"])
@pytest.mark.parametrize(
    ("path", "reason"), [(".env", "secrets"), ("..", "outside"), ("src/b.py", "Did you mean")]
)
async def test_file_tools_refuse_what_files_refuses(call, tool, path, reason):
    with pytest.raises(ToolError, match=reason):
        await call(tool, path=path, **({"pattern": "c"} if tool == "search_files" else {}))


@pytest.mark.parametrize(
    ("expression", "value"),
    [
        ("0.1 + 0.2", "0.3"),
        ("2^64", "18446744073709551616"),
        ("1,234.50 × 2 =", "2469"),
        ("1/3", "0.333333333333333 (exactly 1/3)"),
        ("sqrt(2.25) - 10 % 3", "0.5"),
        ("math.sqrt(2)", "1.4142135623731"),
        ("round(2.675, 2)", "2.68"),
        ("max(1,234) + comb(5, 2)", "244"),
        ("-2**-2", "-0.25"),
        ("1**(10**30)", "1"),
    ],
)
async def test_the_calculator_is_exact_where_it_can_be(call, expression, value):
    assert await call("calculator", expression=expression) == value


@pytest.mark.parametrize(
    ("expression", "reason"),
    [
        *(
            (e, "too big")
            for e in ("9**9**9", "1e999999999", "factorial(10**9)", "round(1, 10**9)")
        ),
        *((e, "Cannot work out") for e in ("open('x')", "'a' * 9", "1 << 9", "", "(" * 900, "1,5")),
        ("1/0", "by zero"),
        ("(-8)**0.3", "not a real"),
        ("sqrt()", "no value"),
    ],
)
async def test_the_calculator_refuses_the_rest(call, expression, reason):
    with pytest.raises(ToolError, match=reason):
        await call("calculator", expression=expression)


async def test_tools_are_selected_by_name(tmp_path):
    own = as_tool(lambda: "hi", name="greet")
    tools = await LocalTools(Workspace(tmp_path), [own]).select(["files", "greet", "read_file"])
    assert [t.spec.name for t in tools] == ["read_file", "list_files", "search_files", "greet"]
    with pytest.raises(Refused, match="MULLWORK_WORKSPACE"):
        await LocalTools(None).select(["files"])
    with pytest.raises(Refused, match="Did you mean 'calculator'"):
        await LocalTools(None).select(["calculater"])
