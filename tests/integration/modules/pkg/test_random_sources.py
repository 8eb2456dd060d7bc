"""Random states on messy apt sources and yum repositories, with apt and dnf as the judges."""

import json
import random
from itertools import product
from urllib.parse import unquote

import pytest

from support.foretold import SEEDS, apply_as_foretold, as_state, lost_in_order

PARTS = "/etc/apt/sources.list.d"
APT_FILES = ["/etc/apt/sources.list", f"{PARTS}/a.list", f"{PARTS}/b.sources", f"{PARTS}/c.sources"]
COMPONENTS = ["main", "contrib", "non-free"]


def some(rng, items):
    return rng.sample(items, rng.randint(1, len(items)))


def write_files(rng, root, files, separator):
    """Each file is a list of pieces. Returns them with the line ends that they got."""
    written = {}
    for path, pieces in files.items():
        end = rng.choice(["\n", "\r\n"])
        written[path] = [piece.replace("\n", end) for piece in pieces]
        text = separator(path).replace("\n", end).join(written[path]) + rng.choice(["", end])
        root.path(path).parent.mkdir(exist_ok=True)
        root.path(path).write_bytes(text.encode())
    return written


def contents(root, *folders):
    paths = [f"{folder}/{path.name}" for folder in folders for path in root.path(folder).iterdir() if path.is_file()]
    return {path: root.path(path).read_bytes().decode(errors="replace") for path in paths}


def uri(rng, number):
    return rng.choice(["file:/r{}", "file:///r{}", "file:/r{}/", "file:/%72{}"]).format(number)


def one_line(rng, number, options):
    words = [
        rng.choice(["deb", "deb", "deb-src"]),
        uri(rng, number),
        rng.choice(["one", "two"]),
        *some(rng, COMPONENTS),
    ]
    listed = " ".join(f"{name}={value}" for name, value in options.items())
    if listed:
        words.insert(1, rng.choice(["[{}]", "[ {} ]"]).format(listed))
    line = rng.choice([" ", "\t", "  "]).join(words)
    return rng.choice(["", "", " ", "# ", "#"]) + line + rng.choice(["", " ", " # für später"])


def stanza(rng, number, options):
    fields = {
        "Types": " ".join(some(rng, ["deb", "deb-src"])),
        "URIs": uri(rng, number),
        "Suites": rng.choice([" ", "\n ", "\n# why\n "]).join(some(rng, ["one", "two"])),
        "Components": " ".join(some(rng, COMPONENTS)),
        **{name.replace("arch", "Architectures"): value for name, value in options.items()},
        **rng.choice([{}, {}, {"Enabled": "yes"}, {"Enabled": "Off"}, {"X-Name": "Zoë, again"}]),
    }
    lines = [rng.choice([name, name.lower()]) + rng.choice([": ", ":", ":\t"]) + text for name, text in fields.items()]
    return "\n".join(rng.sample(lines, len(lines)))


def apt_entries(root):
    """The file of each entry that apt uses, and apt's warnings about entries that it has twice."""
    listing = "$(CREATED_BY) $(REPO_URI) $(RELEASE) $(COMPONENT) $(SOURCESENTRY)"
    answer = root.run(["apt-get", "indextargets", "--no-release-info", "--format", listing]).ok()
    rows = [unquote(line).split() for line in answer.out.splitlines()]
    types = {"Packages": "deb", "Sources": "deb-src"}
    return {
        (types[row[0]], row[1], row[2], row[3]): row[4].split(":")[0] for row in rows if row[0] in types
    }, answer.err


@pytest.mark.parametrize("seed", SEEDS)
def test_apt_uses_what_was_asked_and_all_that_it_used_before(root, root_minion, seed):
    rng = random.Random(seed)
    root.sh(f"rm -f {PARTS}/*")
    native = root.sh("dpkg --print-architecture").strip()
    files = {path: ["# Quellen für apt"] for path in APT_FILES}
    owners = {}
    for number in range(60):
        options = rng.choice([{}, {"signed-by": "/k.gpg"}, {"trusted": "yes"}, {"check-valid-until": "no"}])
        for path in rng.sample(APT_FILES, rng.randint(0, 3)):
            own = {**options, **rng.choice([{}, {}, {"arch": native}])}
            files[path].append((stanza if path.endswith(".sources") else one_line)(rng, number, own))
            owners[files[path][-1]] = str(number)
    written = write_files(rng, root, files, lambda path: "\n\n" if path.endswith(".sources") else "\n")
    expected, _ = apt_entries(root)

    states = {}
    for number in range(60):
        kind, suite, components = (
            rng.choice(["deb", "deb", "deb-src"]),
            rng.choice(["one", "two"]),
            some(rng, COMPONENTS),
        )
        named = list(product([kind], [f"file:/r{number}/"], [suite], components))
        options = rng.choice(["", "", "[signed-by=/new.gpg]"])
        name = f"{kind} {options} {uri(rng, number)} {suite} {' '.join(components)}"
        arguments = rng.choice([None, {"disabled": True}, {}, {"trusted": False}, {"file": rng.choice(APT_FILES)}])
        function = "pkgrepo.absent" if arguments is None else "pkgrepo.managed"
        states[str(number)] = as_state(function, name=name, refresh=False, **arguments or {})
        for entry in named:
            expected.pop(entry, None)
            if arguments is not None and "disabled" not in arguments:
                expected[entry] = arguments.get("file")
    first = contents(root, "/etc/apt", PARTS)
    changed = apply_as_foretold(root_minion, states, lambda: contents(root, "/etc/apt", PARTS))

    found, _ = apt_entries(root)
    assert found.keys() == expected.keys()
    assert {entry: found[entry] for entry, path in expected.items() if path not in (None, found[entry])} == {}
    last = contents(root, "/etc/apt", PARTS)
    for path, pieces in written.items():
        untouched = [piece for piece in pieces if owners.get(piece.replace("\r", "")) not in changed]
        assert lost_in_order(untouched, last[path]) == []
    root_minion.pinch("undo", "-c", root_minion.config_dir).ok()
    assert contents(root, "/etc/apt", PARTS) == first


def test_apt_finds_no_entry_twice(root, root_minion):
    root.sh(f"rm -f {PARTS}/*")
    root.write(APT_FILES[0], "deb file:/a s main contrib\ndeb file:///a/ s main\ndeb [signed-by=/k] file:/b s main x\n")
    root.write(APT_FILES[2], "Types: deb\nURIs: file:/a\nSuites: s\nComponents: contrib\n")
    before, warnings = apt_entries(root)
    assert "multiple times" in warnings
    states = {
        "twice": as_state("pkgrepo.managed", name="deb file:/a s contrib main", refresh=False),
        "moved": as_state("pkgrepo.managed", name="deb file:/b s x", file=APT_FILES[3], refresh=False),
    }
    apply_as_foretold(root_minion, states, lambda: contents(root, "/etc/apt", PARTS))
    assert apt_entries(root) == ({**before, ("deb", "file:/b/", "s", "x"): APT_FILES[3]}, "")


YUM_FILES = ["/etc/yum.repos.d/a.repo", "/etc/yum.repos.d/b.repo", "/etc/dnf/dnf.conf"]
ASK_DNF = """
import dnf, json
base = dnf.Base()
base.conf.read()
base.conf.releasever = "9"
base.read_all_repos()
print(json.dumps({
    repo.id: dict(name=repo.name, enabled=repo.enabled, baseurl=list(repo.baseurl), gpgcheck=repo.gpgcheck,
                  mirrorlist=repo.mirrorlist or None, priority=repo.priority)
    for repo in base.repos.all()
}))
"""


def section(rng, name):
    equals = rng.choice(["=", " = ", "=\t"])
    choices = [
        [f"name{equals}Für {name}"],
        [
            f"baseurl{equals}file:///one",
            f"baseurl{equals}file:///one\n\tfile:///two\n# spare",
            "mirrorlist=file:///m",
        ],
        [f"enabled{equals}{word}" for word in ("0", "1", "True", "no")]
        + ["Enabled=0", "enabled=1\nenabled=0", "; off"],
        [f"gpgcheck{equals}{word}" for word in ("0", "1", "yes")],
    ]
    lines = [rng.choice(choice) for choice in rng.sample(choices, len(choices))]
    return "\n".join([rng.choice(["[{}]", "[{}] # ours", "[{}] ", " [{}]"]).format(name), *lines])


@pytest.mark.parametrize("seed", SEEDS)
def test_dnf_reads_what_was_asked_and_all_else_as_before(root, root_minion, seed):
    rng = random.Random(seed)
    root_minion.configure(grains={"os_family": "RedHat"})
    files = {path: ["[main]" if path.endswith(".conf") else "# Quellen für dnf"] for path in YUM_FILES}
    owners = {}
    for name in (f"r{number}" for number in range(40)):
        for path in rng.choices(YUM_FILES, k=rng.randint(0, 2)):
            files[path] += [rng.choice(["", "\n"]) + f"\n# about {name}", section(rng, name)]
            owners[files[path][-1]] = name
    written = write_files(rng, root, files, lambda path: "\n")

    def ask_dnf():
        return json.loads(root.run(["/usr/bin/python3", "-c", ASK_DNF]).ok().out)

    expected = ask_dnf()
    states = {}
    for name in rng.sample([f"r{number}" for number in range(40)], 30):
        if rng.random() < 0.3:
            states[name] = as_state("pkgrepo.absent")
            expected.pop(name, None)
            continue
        settings = {"enabled": rng.random() < 0.5, "gpgcheck": rng.random() < 0.5}
        settings |= rng.choice([{}, {"priority": 7}])
        if name not in expected or rng.random() < 0.5:
            settings["baseurl"] = some(rng, ["file:///one", "file:///new"])
        repo = expected.setdefault(name, {"name": name, "priority": 99})
        repo |= settings | ({"mirrorlist": None} if "baseurl" in settings else {})
        states[name] = as_state("pkgrepo.managed", **settings, **rng.choice([{}, {"comments": ["kept by a state"]}]))
    changed = apply_as_foretold(root_minion, states, lambda: contents(root, "/etc/yum.repos.d", "/etc/dnf"))

    assert ask_dnf() == expected
    last = contents(root, "/etc/yum.repos.d", "/etc/dnf")
    for path, pieces in written.items():
        untouched = [piece.strip() for piece in pieces if owners.get(piece.replace("\r", "")) not in changed]
        assert lost_in_order(untouched, last[path]) == [], path
