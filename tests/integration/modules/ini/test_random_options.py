"""Seeded, messy INI files, with Python's configparser and the shell as the judges."""

import configparser
import random

import pytest

from support import process
from support.messy_files import apply_and_settle, lines_of, saved
from support.minion import write
from support.trees import one

SEEDS = pytest.mark.parametrize("seeds", [range(150), pytest.param(range(150, 3000), marks=pytest.mark.soak)])
SECTIONS = ["main", "main2", "other part"]
KEYS = ["port", "port2", "export", "log file", "größe"]
VALUES = ["1", "", "a = b", "café", "http://host/?a=1", "one\ntwo", "\na>=1\nb==2"]


def option_lines(chance, indent, key):
    first, *more = chance.choice(VALUES).split("\n")
    lines = [indent + key + chance.choice(["=", " = ", "\t= ", "   =  "]) + first]
    for number, line in enumerate(more):
        lines += chance.choice([[], [], [""], ["# within"]]) if number else []
        lines.append(f"{indent}\t{line}")
    return lines


def ini_lines(chance):
    """Each line, with the section and the option that it belongs to."""
    lines = []
    indent = chance.choice(["", "", "  "])
    for section in chance.sample(SECTIONS, chance.randint(1, 3)):
        lines += [(line, None, None) for line in chance.choice([[], [f"; about {section}"]])]
        lines.append((f"[{section}]", section, None))
        for key in chance.sample(KEYS, chance.randint(0, 4)):
            lines += [(line, section, None) for line in chance.choice([[], [], ["# a note"], [""]])]
            lines += [(line, section, key) for line in option_lines(chance, indent, key)]
    return lines


def parsed(path):
    parser = configparser.RawConfigParser()
    parser.read(path)
    return {
        name: {key: value.replace("\n\n", "\n") for key, value in parser[name].items()} for name in parser.sections()
    }


def holds_in_order(lines, wanted):
    rest = iter(lines)
    return all(line in rest for line in wanted)


@SEEDS
def test_files_of_sections(minion, seeds):
    states, expected = {}, {}
    for seed in seeds:
        chance, path = random.Random(seed), minion.work / f"f{seed}"
        lines = ini_lines(chance)
        path.write_bytes(saved(chance, [line for line, _, _ in lines]))
        data, section, key, value = parsed(path), chance.choice(SECTIONS), chance.choice(KEYS), chance.choice(VALUES)
        function = chance.choice(["options_present", "options_present", "options_absent", "sections_absent"])
        others = [line for line, *owner in lines if owner != [section, key]]
        if function == "options_present":
            sections = {section: {key: value}}
            data.setdefault(section, {})[key] = value
        elif function == "options_absent":
            sections = {section: [key]}
            data.get(section, {}).pop(key, None)
        else:
            sections = [section]
            data.pop(section, None)
            others = [line for line, owner, _ in lines if owner != section]
        states[path.name] = (f"ini.{function}", {"name": str(path), "sections": sections})
        expected[path] = (data, others)
    apply_and_settle(minion, states)

    for path, (data, others) in expected.items():
        assert parsed(path) == data, (states[path.name], path.read_text())
        assert holds_in_order(lines_of(path), others), (states[path.name], path.read_text())


@SEEDS
def test_files_of_assignments(minion, seeds):
    names = ["LANG", "LANGUAGE", "MY_LANG", "X"]
    states, expected = {}, {}
    for seed in seeds:
        chance, path = random.Random(seed), minion.work / f"f{seed}"
        old = [(chance.choice(names), chance.choice(["C", "é", "'a b'"])) for _ in range(chance.randint(1, 5))]
        lines = [chance.choice(["", "", "  ", "\t"]) + f"{name}={value}" for name, value in old]
        lines.insert(chance.randint(0, len(lines)), chance.choice(["", "# a note"]))
        path.write_bytes(saved(chance, lines, crlf=False))
        name, value = chance.choice(names), chance.choice(["new", "C", None])
        function = "ini.options_present" if value else "ini.options_absent"
        states[path.name] = (function, {"name": str(path), "sections": {name: value}})
        if value and chance.random() < 0.5:
            given = {"key": name, "value": value, "append_if_not_found": True}
            if name in dict(old):
                given["count"] = -1
            states[path.name] = ("file.keyvalue", {"name": str(path), **given})
        values = {**dict(old), name: value or ""}
        others = [line for line in lines if line and not line.strip().startswith(f"{name}=")]
        expected[path] = ("|".join(values.get(each, "").strip("'") for each in names), others)
    apply_and_settle(minion, states)

    shown = "|".join(f"${name}" for name in names)
    script = f'unset {" ".join(names)}; for file; do (. "$file"; echo "{shown}"); done'
    answers = process.run(["sh", "-c", script, "sh", *expected]).ok().out.splitlines()
    for answer, (path, (values, others)) in zip(answers, expected.items(), strict=True):
        assert answer == values, (states[path.name], path.read_text())
        assert holds_in_order(lines_of(path), others), (states[path.name], path.read_text())


@pytest.mark.parametrize(
    "old, new",
    [
        ("  a\t=  1\n     hosts allow = 10.\n", "  a\t=  2\n     hosts allow = 10.\n"),
        ("a=run \\\n  b=1 \\\n--c\nd=1", "a=2\nd=1"),
        ("a =\n\n  b = 1\n", "a = 2\n\n  b = 1\n"),
    ],
)
def test_only_the_options_own_lines_change(minion, old, new):
    path = write(minion.work / "file", f"[s]\n{old}")
    assert one(minion, "ini.options_present", name=path, sections={"s": {"a": 2}})["result"]
    assert path.read_text() == f"[s]\n{new}"


def test_lines_that_may_be_options_are_not_removed(minion):
    path = write(minion.work / "file", "[s]\na =\n  b = 1\n")
    for function, options in [("ini.options_present", {"a": 2}), ("ini.options_absent", ["a"])]:
        assert "below 'a' may be" in one(minion, function, name=path, sections={"s": options})["comment"]
    assert one(minion, "ini.options_present", name=path, sections={"s": {"a": "\n  b = 2"}})["result"]
    assert path.read_text() == "[s]\na = \n  b = 2\n"
