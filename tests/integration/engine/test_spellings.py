"""Where an argument wants text, it gets what YAML took for a number or a boolean as it was written."""

from support.minion import write
from support.paths import SOURCE

WRITTEN = ["1.10", "010", "0x1F", "1e3", "1.0e+3", "1_000", "12:30", "+5", "0" + "9" * 24, "yes", "No", "on", "OFF"]
WORDS = [*WRITTEN, "true", "FALSE"]
TEXTS = [*WRITTEN, "True", "False"]


def test_in_the_arguments_of_states(minion):
    work = minion.work
    write(work / "keyvalue", "k0=old\n")
    items = ", ".join(WORDS)
    pairs = ", ".join(f"k{number}: {word}" for number, word in enumerate(WORDS))
    variables = " ".join(f"$k{number}" for number in range(len(WORDS)))
    results = minion.apply(f"""
contents: {{file.managed: [name: {work}/contents, contents: [{items}]]}}
text: {{file.append: [name: {work}/text, text: [{items}]]}}
ini: {{ini.options_present: [name: {work}/ini, sections: {{s: {{{pairs}}}}}]}}
keyvalue: {{file.keyvalue: [name: {work}/keyvalue, append_if_not_found: true, key_values: {{{pairs}}}]}}
env: {{cmd.run: [name: 'echo {variables}', env: {{{pairs}}}]}}
setenv: {{environ.setenv: [value: {{a: 1.10, b: no}}]}}
""")
    assert [name for name, result in results.items() if not result["result"]] == []
    assert (work / "contents").read_text().split() == TEXTS
    assert (work / "text").read_text().split() == TEXTS
    for name in ("ini", "keyvalue"):
        lines = (work / name).read_text().splitlines()
        assert [line.split("=")[1].strip() for line in lines if "=" in line] == TEXTS
    assert results["env"]["changes"]["stdout"].split() == TEXTS
    assert results["setenv"]["changes"] == {"a": "1.10", "b": "no"}


def test_by_every_route(minion):
    work = minion.work
    minion.pillar("release: 1.10")
    minion.state("base.sls", f"extended: {{file.managed: [name: {work}/extended, contents: old]}}")
    results = minion.apply(f"""
include: [base]
extend: {{extended: {{file: [contents: 1.10]}}}}
model: {{file.managed: [name: {work}/model, contents: 1.10]}}
user: {{file.managed: [name: {work}/user, use: [file: model]]}}
named: {{file.managed: [names: [{work}/named: [contents: 1.10]]]}}
pillar: {{file.managed: [name: {work}/pillar, contents_pillar: release]}}
name: {{test.nop: [name: 1.10]}}
names: {{test.nop: [names: [1.10]]}}
""")
    minion.call("state.single", "file.managed", work / "single", "contents=1.10")
    assert {path.name: path.read_text() for path in work.iterdir()} == dict.fromkeys(
        ["extended", "model", "user", "named", "pillar", "single"], "1.10\n"
    )
    assert (results["name"]["name"], results["names"]["name"]) == ("1.10", "1.10")


def test_data_stays_as_in_salt(minion):
    work = minion.work
    minion.apply(f"""
{{% set data = "[1.10, 010, yes]"|load_yaml %}}
printed: {{file.managed: [name: {work}/printed, contents: "{{{{ data }}}} {{{{ data == [1.1, 10, true] }}}}"]}}
serialized: {{file.serialize: [name: {work}/serialized, dataset: [1.10, 010, yes]]}}
""")
    assert (work / "printed").read_text() == "[1.1, 10, True] True\n"
    assert (work / "serialized").read_text() == "- 1.1\n- 10\n- true\n"


def test_in_versions_and_cron_fields(root, root_minion):
    packages = "".join(f"{name} 1.1\n{name} 1.10\n{name} 2\n" for name in ("one", "two"))
    root.run(["python3", "-I", SOURCE / "tests/support/packages.py", "deb"], stdin=packages).ok()
    results = root_minion.apply("""
one: {pkg.installed: [version: 1.10]}
listed: {pkg.installed: [pkgs: [two: 1.10]]}
job: {cron.present: [minute: 05, identifier: 1.10]}
""")
    assert [name for name, result in results.items() if not result["result"]] == []
    assert root.sh("dpkg-query -W -f '${Version} ' one two") == "1.10 1.10 "
    assert root.sh("crontab -l").endswith(":1.10\n05 * * * * job\n")
