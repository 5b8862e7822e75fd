"""The manual's examples are run, and its links followed.

- A `python` block is run. A page's blocks share one namespace, in a folder that holds a copy of examples/.
- A `text` block right after it is what it must print.
- In a `console` block, each line that begins with `$ ` is run, and what follows is what it must print. A line of `...`
  stands for any lines, and JSON may be laid out in any way. Port 8000 is a real server's.
- An `sh` block is not run.
"""

import contextlib
import io
import json
import os
import re
import shutil
import subprocess
import sys
import types
from urllib.parse import unquote

import pytest
from markdown_it import MarkdownIt

import kit_reference
import shapeinfer
import type_reference
from harness import COMMAND, ROOT, environment, program, serving

MANUAL = sorted(ROOT.glob("docs/*.md"))
PAGES = [ROOT / "README.md", *MANUAL, *sorted(ROOT.glob("plugins/*/README.md"))]
ADDRESS = re.compile(r"(127\.0\.0\.1|localhost):8000")


def name_of(page):
    return page.relative_to(ROOT).as_posix()


def tokens_of(page):
    return MarkdownIt().enable("table").parse(page.read_text("utf-8"))


def has_examples(page):
    return any(token.type == "fence" and token.info in ("python", "console") for token in tokens_of(page))


@pytest.fixture(scope="module")
def server():
    with serving() as server:
        yield server


@pytest.fixture
def namespace(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    module = types.ModuleType("page")
    monkeypatch.setitem(sys.modules, "page", module)
    limits = shapeinfer.get_limits()
    codes = []
    warn = shapeinfer.Context.warn

    def note_and_warn(ctx, code, *args, **kwargs):
        codes.append(code)
        warn(ctx, code, *args, **kwargs)

    monkeypatch.setattr(shapeinfer.Context, "warn", note_and_warn)
    yield vars(module)
    shapeinfer.set_limits(limits)
    assert "default_differs" not in codes, "a reader who copies an example should get no warning"


def matches(expected, printed):
    with contextlib.suppress(ValueError):
        return json.loads(expected) == json.loads(printed)
    lines = [line.rstrip() for line in expected.strip("\n").splitlines()]
    pattern = "".join(r"(?:.*\n)*" if line.strip() == "..." else re.escape(line) + r" *\n" for line in lines)
    return re.fullmatch(pattern, printed.strip("\n") + "\n" if printed.strip() else "") is not None


def run_python(code, namespace, page, line):
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        exec(compile("\n" * line + code, str(page), "exec", dont_inherit=True), namespace)
    return printed.getvalue()


def run_shell(command):
    lasting = re.search(r"\b(shapeinfer serve(?! (-h|--help))|make |docker |pip )", command)
    assert not lasting, f"a test can't run this, so it belongs in an sh block: {command}"
    assert set(re.findall(r"https?://([\w.-]+)", command)) <= {"127.0.0.1"}, f"it reaches another host: {command}"
    if "curl" in command:
        program("curl")
    variables = environment(PATH=f"{COMMAND.parent}{os.pathsep}{os.environ['PATH']}", no_proxy="127.0.0.1")
    options = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    return subprocess.run(command, shell=True, env=variables, text=True, timeout=120, **options).stdout


def commands_in(block):
    """Each command with its output. A command goes on after a backslash, and within single quotes."""
    for entry in re.split(r"^\$ ", block, flags=re.MULTILINE)[1:]:
        command = re.match(r"""(?:'[^']*'|"(?:\\.|[^"\\])*"|\\\n|[^\n])*""", entry)[0]
        yield command, entry[len(command) :]


@pytest.mark.parametrize("page", list(filter(has_examples, PAGES)), ids=name_of)
def test_examples_print_what_the_page_says(page, namespace, server):
    def at_server(code):
        return ADDRESS.sub(f"127.0.0.1:{server.port}", code)

    wrong, tokens = [], tokens_of(page)
    for token, following in zip(tokens, [*tokens[1:], None], strict=True):
        checks = []
        if token.type == "fence" and token.info == "python":
            printed = run_python(at_server(token.content), namespace, page, token.map[0] + 1)
            if following and following.type == "fence" and following.info == "text":
                checks = [("the Python block", following.content, printed)]
        elif token.type == "fence" and token.info == "console":
            checks = [(command, told, run_shell(at_server(command))) for command, told in commands_in(token.content)]
        for what, expected, printed in checks:
            if not matches(expected, printed):
                wrong.append(f"{name_of(page)}:{token.map[0] + 1}: {what} prints\n{printed}")
    if wrong:
        pytest.fail("\n".join(wrong), pytrace=False)


@pytest.mark.parametrize(
    ("expected", "printed", "same"),
    [
        ("a\n...\nd", "a\nb\nc\nd\n", True),
        ('{"a":\n 1}', '{"a":1}', True),
        ("", "", True),
        ("a\n...\nd", "a\nb\n", False),
        ("a", "a\nb\n", False),
        ('{"a": 1}', '{"a":2}', False),
        ("", "error: no\n", False),
    ],
)
def test_the_comparison_itself(expected, printed, same):
    assert matches(expected, printed) is same


def links_of(page):
    inline = [child for token in tokens_of(page) for child in token.children or ()]
    targets = [child.attrGet("href") or child.attrGet("src") for child in inline]
    return [unquote(target) for target in targets if target and ":" not in target]


def anchors_of(page):
    titles = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_links_lead_somewhere(page):
    def leads_somewhere(link):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        return target.exists() and (not anchor or target.suffix != ".md" or anchor in anchors_of(target))

    assert [link for link in links_of(page) if not leads_somewhere(link)] == []


def test_the_readme_lists_every_page():
    assert set(map(name_of, MANUAL)) - set(links_of(ROOT / "README.md")) == set()


def test_every_code_is_documented():
    folders = [ROOT / "shapeinfer", ROOT / "api", *ROOT.glob("plugins/*/shapeinfer_*")]
    source = "".join(path.read_text("utf-8") for folder in folders for path in folder.rglob("*.py"))
    errors, warnings = (ROOT / "docs" / "codes.md").read_text("utf-8").split("## Warnings")
    for start, section in [(r"Failure\(|^    code = ", errors), (r'warn\(|Problem\("warning",', warnings)]:
        given = set(re.findall(rf'(?:{start})\s*"(\w+)"', source, re.MULTILINE))
        listed = re.findall(r"`(\w+)`", "".join(re.findall(r"^\| (.*?) \|", section, re.MULTILINE)))
        assert sorted(listed) == sorted(given)


def test_every_format_is_listed():
    section = (ROOT / "docs" / "models.md").read_text("utf-8").split("## Loading")[1].split("\n#")[0]
    listed = re.findall(r"`([\w-]+)`", "".join(re.findall(r"^\| (.*?) \|", section, re.MULTILINE)[1:]))
    assert sorted(listed) == sorted(known.name for known in shapeinfer.default_registry().formats)


def test_the_type_reference_is_current():
    saved = {path.name: path.read_text("utf-8") for path in type_reference.FOLDER.glob("*.md")}
    current = type_reference.pages()
    stale = [name for name in sorted(saved | current) if saved.get(name) != current.get(name)]
    assert not stale, "run `make docs`"


def test_the_kit_reference_is_current():
    assert kit_reference.PAGE.read_text("utf-8") == kit_reference.page(), "run `make docs`"
