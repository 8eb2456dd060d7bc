"""Runs the examples in the manual. docs/testing.md gives the convention."""

import re
import textwrap

import pytest
import yaml

from support import process
from support.paths import PINCH, SOURCE
from support.root import Root

pytestmark = pytest.mark.release_only

PAGES = sorted(str(page.relative_to(SOURCE)) for page in [*SOURCE.glob("*.md"), *SOURCE.glob("docs/*.md")])
FOLDER = "/home/reader"
BLOCK = re.compile(r"^( *)```(\w*)\n(.*?)^\1```$", re.MULTILINE | re.DOTALL)
FILE_NAME = re.compile(r"(?:# |\{# )([\w/.-]*[/.][\w/.-]*\w)(?: #\})?\n")
HOLDS_STATES = re.compile(r"^  [a-z_]+\.[a-z_]+(:|$)", re.MULTILINE)
VARYING = re.compile(r"\d\d:\d\d:\d\d(\.\d+)?|\b\d{20}\b|\b[\d.]+ +m?s\b")


def blocks(page):
    return [(language, textwrap.dedent(text)) for _, language, text in BLOCK.findall((SOURCE / page).read_text())]


def squeezed(text):
    return " ".join(VARYING.sub("0", text).split())


def missing_line(expected, output):
    """The first expected line that the output does not have after the lines before it."""
    rest = squeezed(output)
    for line in expected.splitlines():
        for piece in squeezed(line).split("..."):
            if piece.strip() not in rest:
                return line
            rest = rest[rest.index(piece.strip()) + len(piece.strip()) :]
    return None


def run_session(root, text):
    for command, expected in re.findall(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", text, re.MULTILINE):
        result = root.run(["bash", "-c", f"exec 2>&1; {command}"], FOLDER).ok()
        assert missing_line(expected, result.out) is None, str(result)


@pytest.mark.parametrize("page", PAGES)
def test_examples(page, tmp_path):
    with Root(share={FOLDER: tmp_path}) as root:
        root.sh(f"ln -s {PINCH} /usr/local/bin/pinch; cp -R {SOURCE}/examples {FOLDER}")
        for language, text in blocks(page):
            if named := FILE_NAME.match(text):
                # The name is no part of the file, whose first line may choose a renderer.
                root.write(named[1] if named[1].startswith("/") else f"{FOLDER}/{named[1]}", text[named.end() :])
            elif language == "console":
                assert text.startswith("$ "), text
                run_session(root, text)
            elif language == "sh":
                process.run(["bash", "-n"], stdin=text).ok()
            elif language == "yaml" and HOLDS_STATES.search(text):
                root.write("/tmp/tree/example.sls", text)
                root.run(["pinch", "check", "/tmp/tree"]).ok()
            elif language == "yaml":
                yaml.compose(text)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", BLOCK.sub("", page.read_text()), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    prose = re.sub(r"`.*?`", "", BLOCK.sub("", (SOURCE / page).read_text()))
    for name, anchor in re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", prose):
        target = (SOURCE / page).parent / name if name else SOURCE / page
        assert target.exists(), name
        assert not anchor or anchor in anchors(target), f"{name}#{anchor}"


def test_the_readme_links_each_page():
    assert [page for page in PAGES if f"]({page})" not in (SOURCE / "README.md").read_text()] == ["README.md"]


def test_output_that_is_not_there_is_noticed():
    output = "one   two\nStarted: 12:00:01.5\nthree\n"
    assert missing_line("one two\nStarted: 09:09:09\nth...e\n", output) is None
    assert missing_line("three\none\n", output) == "one"
