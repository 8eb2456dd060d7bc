"""The editing states on files as people really save them, and on filesystems that Salt cannot edit."""

import difflib
import json
import random

import pytest

from support.trees import one

CLEAN = "[main]\n# colour=red\nsize=1\n# S\nold\n# E\nlast=1\n"
EDITS = {
    "file.append": {"text": ["one", "size=1"]},
    "file.prepend": {"text": "one\ntwo"},
    "file.replace": {"pattern": "^size=1$", "repl": "size=2\nmore=3", "backup": False},
    "file.line": {"content": "one", "mode": "ensure", "after": "^size=1$"},
    "file.blockreplace": {"marker_start": "# S", "marker_end": "# E", "content": "a\nb", "backup": False},
    "file.comment": {"regex": "^size=1$", "backup": False},
    "file.uncomment": {"regex": "colour=red$", "backup": False},
    "file.keyvalue": {"key_values": {"size": 2, "new": 3}, "append_if_not_found": True},
    "ini.options_present": {"sections": {"main": {"size": 2}, "other": {"new": 3}}},
    "ini.options_absent": {"sections": {"main": ["size"]}},
}
# Each turns a clean file into an awkward one, and so the clean result into the one to expect.
SPOILERS = {
    "crlf": lambda data: data.replace(b"\n", b"\r\n"),
    "bom": lambda data: b"\xef\xbb\xbf" + data,
    "latin-1": lambda data: data.replace(b"last=1", b"last=caf\xe9"),
    "nul": lambda data: data.replace(b"last=1", b"last=\0"),
}


def declare(function, **arguments):
    return {function: [{key: str(value) if key == "name" else value} for key, value in arguments.items()]}


def settle(minion, states):
    """Applies the states twice, and returns the first results once the second has changed nothing."""
    first, second = (minion.apply("#!json\n" + json.dumps(states)) for _ in range(2))
    assert {name: state["comment"] for name, state in first.items() if not state["result"]} == {}
    assert {name: state for name, state in second.items() if state["changes"] or not state["result"]} == {}
    return first


def edit_all(minion, folder, content, seen_as=None):
    for function in EDITS:
        (folder / function).write_bytes(content)
    settle(minion, {each: declare(each, name=f"{seen_as or folder}/{each}", **EDITS[each]) for each in EDITS})
    return {function: (folder / function).read_bytes() for function in EDITS}


@pytest.mark.parametrize("spoiler", SPOILERS)
def test_bytes_outside_the_edit_stay(minion, spoiler):
    spoil = SPOILERS[spoiler]
    clean = edit_all(minion, minion.work, CLEAN.encode())
    assert CLEAN.encode() not in clean.values()
    assert edit_all(minion, minion.work, spoil(CLEAN.encode())) == {each: spoil(clean[each]) for each in EDITS}


def test_a_missing_last_newline_stays_unless_a_line_follows(minion):
    clean = edit_all(minion, minion.work, CLEAN.encode())
    expected = {each: text.removesuffix(b"\n") if text.endswith(b"last=1\n") else text for each, text in clean.items()}
    assert edit_all(minion, minion.work, CLEAN.encode()[:-1]) == expected


def test_every_edit_keeps_a_symlink(minion):
    for function in EDITS:
        (minion.work / function).symlink_to(f"{function}.real")
    edit_all(minion, minion.work, CLEAN.encode())
    assert all((minion.work / function).is_symlink() for function in EDITS)


@pytest.mark.parametrize("quirk", ["pmxcfs", "zero-size", "no-rename", "short-io"])
def test_every_edit_on_fuse(root_minion, pve, quirk):
    clean = edit_all(root_minion, root_minion.work, CLEAN.encode())
    pve.switch(quirk)
    assert edit_all(root_minion, pve / "", CLEAN.encode(), seen_as=pve.path) == clean


PASSTHROUGH = [
    "lxc.cgroup2.devices.allow: c 166:* rwm",
    "lxc.mount.entry: /dev/serial/by-id/usb-Zigbee_USB_Dongle-if00-port0 dev/ttyACM0 none bind,optional,create=file",
]


def test_usb_passthrough_on_proxmox(root_minion, pve):
    (pve / "lxc/101.conf").write_text("arch: amd64\n")
    sls = json.dumps({"usb": declare("file.append", name="/etc/pve/lxc/101.conf", text=PASSTHROUGH)})
    assert root_minion.apply(sls)["usb"]["comment"] == "Appended 2 lines"
    assert root_minion.apply(sls)["usb"]["comment"] == "File /etc/pve/lxc/101.conf is in correct state"
    assert (pve / "lxc/101.conf").read_text().splitlines() == ["arch: amd64", *PASSTHROUGH]


def test_old_style_module_run_guarded_by_a_search(root_minion, pve):
    (pve / "lxc/101.conf").write_text("arch: amd64\n")
    path = "/etc/pve/lxc/101.conf"
    guard = [{"fun": "file.search", "args": [path, "ttyACM0"]}]
    settle(root_minion, {"file.append": declare("module.run", path=path, args=PASSTHROUGH, unless=guard)})
    assert (pve / "lxc/101.conf").read_text().splitlines() == ["arch: amd64", *PASSTHROUGH]


@pytest.mark.parametrize(
    ("before", "arguments", "after"),
    [
        ("a\n", {"mode": "insert", "location": "end"}, "a\nnew\n"),
        ("a\n", {"mode": "insert", "location": "start"}, "new\na\n"),
        ("a\n  new\n", {"mode": "insert", "location": "start"}, "new\na\n  new\n"),
        ("a\nb\n", {"mode": "insert", "after": "a", "before": "b"}, "a\nnew\nb\n"),
        ("  a\n", {"mode": "ensure", "after": "a"}, "  a\n  new\n"),
        ("n\n", {"mode": "ensure", "after": "^n"}, "n\nnew\n"),
        ("a\n", {"mode": "ensure", "after": "a", "before": "^n"}, "a\nnew\n"),
        ("a\n", {"mode": "ensure", "after": "^n", "before": "a"}, "new\na\n"),
        ("a\nb\nnew\nc\n", {"mode": "ensure", "after": "a", "before": "c"}, "a\nb\nnew\nc\n"),
        ("a\n", {"mode": "ensure", "after": "a", "content": "one\ntwo"}, "a\none\ntwo\n"),
        ("x1\nb\nx2\n", {"mode": "delete", "match": "^x"}, "b\n"),
        ("* * job\nb\n", {"mode": "delete", "content": "* * job"}, "b\n"),
    ],
)
def test_a_line_settles_in_one_run(minion, before, arguments, after):
    (minion.work / "file").write_text(before)
    settle(minion, {"line": declare("file.line", name=minion.work / "file", **{"content": "new", **arguments})})
    assert (minion.work / "file").read_text() == after


def test_a_line_creates_its_file_with_its_mode(minion):
    path = minion.work / "new"
    arguments = {"content": "secret", "mode": "insert", "location": "end", "create": True, "file_mode": "0600"}
    settle(minion, {"line": declare("file.line", name=path, **arguments)})
    assert (path.read_text(), path.stat().st_mode & 0o777) == ("secret\n", 0o600)


def test_a_block_may_hold_its_end_marker(minion):
    (minion.work / "file").write_text("list {\n}\n")
    arguments = {"marker_start": "list {", "marker_end": "}", "content": "inner {\n}\n"}
    settle(minion, {"block": declare("file.blockreplace", name=minion.work / "file", **arguments)})
    assert (minion.work / "file").read_text() == "list {\ninner {\n}\n}\n"


def test_ini_leaves_other_lines_alone(minion):
    unit = "[Service]\nEnvironment=A=1\nEnvironment=B=2\nNice=1\n[Install]\n   # why\n   WantedBy=a\n"
    (minion.work / "unit").write_text(unit)
    sections = {"Service": {"Nice": 2}, "Install": {"WantedBy": "b"}}
    settle(
        minion, {"ini": declare("ini.options_present", name=minion.work / "unit", sections=sections, no_spaces=True)}
    )
    assert (minion.work / "unit").read_text() == unit.replace("Nice=1", "Nice=2").replace("By=a", "By=b")


def test_an_ini_header_may_have_a_comment(minion):
    path = minion.work / "my.cnf"
    path.write_text("[client]\nport=1\n[server]  # see [client]\nport=1\n")
    settle(minion, {"ini": declare("ini.options_present", name=path, sections={"server": {"port": 2}})})
    assert path.read_text() == "[client]\nport=1\n[server]  # see [client]\nport=2\n"


def test_an_ini_section_is_not_taken_for_an_option(minion):
    path = minion.work / "my.cnf"
    path.write_text("[server]\nport=1\n")
    state = one(minion, "ini.options_present", name=path, sections={"server": None}, strict=True)
    assert state["result"] is False and "'server' is a section" in state["comment"]
    assert path.read_text() == "[server]\nport=1\n"


def test_search_only_changes_nothing(minion):
    path = minion.work / "settings"
    path.write_text("a=1\nb=2\n")
    state = one(minion, "file.keyvalue", name=path, key_values={"a": 1, "b": 3}, search_only=True)
    assert (state["result"], state["changes"], state["comment"]) == (True, {}, "search_only: 1 lines would change")
    assert path.read_text() == "a=1\nb=2\n"


def test_a_file_past_the_size_limit_is_refused(minion):
    with open(minion.work / "large", "wb") as large:
        large.truncate((64 << 20) + 1)
    state = minion.apply(json.dumps({"large": declare("file.append", name=large.name, text="a")}))["large"]
    assert state["result"] is False
    assert f"limit is {64 << 20} bytes" in state["comment"]
    (minion.work / "long").write_bytes(b"\n" * 2_000_001)
    assert "limit is 2000000 lines" in one(minion, "file.append", name=minion.work / "long", text="a")["comment"]


def test_diffs_equal_pythons(minion):
    chance = random.Random(1)
    texts = [
        ["".join(f"{chance.randrange(kinds)}\n" for _ in range(chance.randrange(length))) for _ in range(2)]
        for kinds, length in [(3, 12), (10, 40), (40, 500)] * 20
    ]
    states = {}
    for number, (old, new) in enumerate(texts):
        (minion.work / str(number)).write_text(old)
        states[str(number)] = declare("file.replace", name=minion.work / str(number), pattern=r"(?s)\A.*", repl=new)
    results = minion.apply("#!json\n" + json.dumps(states), "test=True")
    for number, (old, new) in enumerate(texts):
        expected = "".join(difflib.unified_diff(old.splitlines(True), new.splitlines(True)))
        assert results[str(number)]["changes"].get("diff", "") == expected


def test_an_unquoted_line_with_a_colon_is_not_written_as_a_mapping(minion):
    conf = minion.work / "101.conf"
    conf.write_text("arch: amd64\n")
    minion.configure(grains={"lines": ["a", "b"]})
    line = "lxc.cgroup2.devices.allow: c 166:* rwm"
    results = minion.apply(f"""
        append: {{file.append: [name: {conf}, text: [plain, {line}]]}}
        prepend: {{file.prepend: [name: {conf}, text: {{{line}}}]}}
        lines: {{file.managed: [name: {conf}, contents: [plain, {line}]]}}
        json: {{file.managed: [name: {conf}, contents: {{"a": 1}}]}}
        keys: {{file.managed: [name: {conf}, contents_grains: [id, lines]]}}
    """)
    assert "lines holds a list" in results.pop("keys")["comment"]
    assert [name for name, state in results.items() if "in quotes" not in state["comment"]] == []
    assert conf.read_text() == "arch: amd64\n"
