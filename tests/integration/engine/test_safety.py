"""What must never happen by accident: a real run for a dry one, the loss of a system folder, a half-written file."""

import json
import signal
import subprocess

import pytest

from support import process
from support.paths import PINCH

MISSPELT = ["tset", "TEST", "tests", "dry_run", "dry-run", "noop", "test_mode", "check", "Rehearse"]


@pytest.fixture
def touch(minion):
    """A command that leaves a trace, which fails the test."""
    minion.state("main.sls", f"a: {{cmd.run: [name: touch {minion.work}/made]}}")
    yield f"touch {minion.work}/made"
    assert not (minion.work / "made").exists()


def routes(touch):
    return [
        ["state.apply", "main"],
        ["state.sls_id", "a", "main"],
        ["state.single", "cmd.run", touch],
        ["state.low", json.dumps({"state": "cmd", "fun": "run", "name": touch})],
        ["state.high", json.dumps({"a": {"cmd": ["run", {"name": touch}]}})],
        ["state.template_str", f"a: {{cmd.run: [name: {touch}]}}"],
    ]


@pytest.mark.parametrize("word", ["test=True", "test=1", "test='True'", "test=", "Test=True", "mock=True"])
def test_every_spelling_of_a_dry_run_by_every_route(minion, touch, word):
    for route in routes(touch):
        assert ("mocked" if "mock" in word else "would have been executed") in minion.run(*route, word).out


def test_a_misspelt_dry_run_is_no_real_run(minion, touch):
    for keyword in MISSPELT:
        for route in [*routes(touch)[:4], ["cmd.run", touch]]:
            result = minion.run(*route, f"{keyword}=True")
            assert result.code != 0 and f"'{keyword}'" in result.err
    assert "did you mean 'revert_after'" in minion.run("state.apply", "main", "revert-after=60").err
    low = {"state": "cmd", "fun": "run", "name": touch, "test": True}
    assert "give test=True to state.low" in minion.run("state.low", json.dumps(low)).err
    assert "cmd.run has no dry run" in minion.run("cmd.run", touch, "test=True").err
    assert minion.call("cmd.run", "echo real", "test=False") == "real"
    for flag in ("--dry-run", "-n"):
        assert "--id needs a value" in minion.pinch("apply", "--id", flag, minion.file_root / "main.sls").err


def test_a_state_keeps_its_own_argument_that_resembles_test(minion):
    (minion.work / "file").touch()
    minion.call("state.single", "file.append", minion.work / "file", "text=1")
    assert (minion.work / "file").read_text() == "1\n"


def test_a_dry_run_from_the_master(minion, mock_master, touch):
    minion.join(mock_master)
    for word in ("test=True", "Test=True", {"__kwarg__": True, "test": "True"}):
        (state,) = mock_master.run("state.single", "cmd.run", touch, word)["return"].values()
        assert state["result"] is None
    assert "has no dry run" in mock_master.run("cmd.run", touch, {"__kwarg__": True, "test": True})["return"]


def test_a_function_that_a_custom_state_trusts_with_the_dry_run(root, root_minion):
    sls = """a: {test.configurable_test_state: [comment: "{{ salt['pkg.hold']('sed').sed.comment }}"]}"""
    assert root_minion.apply(sls, "test=True")["a"]["comment"] == "Package sed is set to be held."
    assert "sed" not in root.sh("apt-mark showhold").split()


# Each as a variable that rendered empty leaves it.
DESTRUCTIVE = """
absent: {file.absent: [name: /home/]}
absent by dots: {file.absent: [name: /home/bob/..]}
directory: {file.directory: [name: /home/, clean: true]}
directory by link: {file.directory: [name: /opt/homes/, clean: true]}
recurse: {file.recurse: [name: /home//, source: 'salt://tree', clean: true]}
tidied: {file.tidied: [name: /home/]}
symlink: {file.symlink: [name: /home/, target: /opt, force: true]}
copy: {file.copy: [name: /home/, source: /opt/repo, force: true]}
rename onto: {file.rename: [name: /home/, source: /opt/repo, force: true]}
rename away: {file.rename: [name: /opt/old, source: /home/]}
archive parent: {archive.extracted: [name: /home/, source: /opt/a.tar, clean_parent: true]}
archive: {archive.extracted: [name: /, source: /opt/a.tar, clean: true]}
git: {git.latest: [name: /opt/repo, target: /home/, force_clone: true]}
git present: {git.present: [name: /home/, force: true]}
owner: {file.directory: [name: /home/, user: nobody, recurse: [user]]}
virtualenv: {virtualenv.managed: [name: /home/, clear: true]}
user: {user.absent: [name: legacy, purge: true, force: true]}
"""
ODD = """
age: {file.tidied: [name: /home/bob, age: ]}
matches: {file.tidied: [name: /home/bob, matches: '']}
dots after a link: {file.directory: [name: /home/bob/up/.., clean: true]}
keys: {ssh_auth.manage: [user: root, ssh_keys: [null]]}
loop: {file.symlink: [name: /home/bob/precious, target: /opt/homes/bob/precious, force: true]}
"""


def test_an_empty_variable_costs_no_system_folder(root, root_minion):
    root.sh("""
        mkdir -p /home/bob /opt/home /opt/other/deep; cd /opt; touch /home/bob/precious other/precious home/new
        ln -s /home homes; ln -s /opt/other/deep /home/bob/up; tar cf a.tar home; useradd -d /home legacy
        git init -q repo; git -C repo -c user.name=a -c user.email=a@b commit -qm a --allow-empty
    """)
    root_minion.state("tree/file", "")
    for words in (["test=True"], []):
        results = root_minion.apply(DESTRUCTIVE, *words)
        assert {name for name, state in results.items() if '"/home", which the system' not in state["comment"]} == set()
        assert {state["result"] for state in [*results.values(), *root_minion.apply(ODD, *words).values()]} == {False}
    assert "which the system needs" in root_minion.run("file.remove", "/home/").err
    root.sh("test -f /home/bob/precious; test -f /opt/other/precious; id legacy")
    wanted = "a: {file.tidied: [name: /home, matches: [precious]]}\nb: {file.absent: [name: /home/bob]}"
    assert all(state["changes"] for state in root_minion.apply(wanted).values())


def test_a_closed_pipe_does_not_cut_a_run_short(minion):
    minion.state("main.sls", f"a: {{cmd.run: [name: 'false']}}\nb: {{file.touch: [name: {minion.work}/last]}}")
    argv = [PINCH, "call", "--local", "-c", minion.config_dir, "state.apply", "main"]
    with subprocess.Popen(["true"], stdin=subprocess.PIPE) as reader:
        reader.wait()
        assert subprocess.run(argv, stdout=reader.stdin, stderr=reader.stdin, env=process.clean_env()).returncode == 1
    assert (minion.work / "last").exists()


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_waits_for_the_file_at_hand(minion, number):
    source, target = minion.folder / "large", minion.work / "copy"
    with source.open("wb") as stream:
        stream.truncate(32 << 20)
    minion.configure(pinch={"fsync": False})
    minion.state("main.sls", f"a: {{file.copy: [name: {target}, source: {source}]}}\nb: {{cmd.run: [name: sleep 600]}}")
    argv = [PINCH, "call", "--local", "-c", minion.config_dir, "state.apply", "main"]
    with subprocess.Popen(
        argv, env=process.clean_env(), preexec_fn=lambda: signal.signal(number, signal.SIG_DFL)
    ) as run:
        # A pause between the looks would miss the copy.
        while run.poll() is None and not any(minion.work.iterdir()):
            pass
        run.send_signal(number)
    assert run.returncode == -number
    assert list(minion.work.iterdir()) == [target] and target.stat().st_size == 32 << 20


SECRETIVE = """
no log: {cmd.run: [name: 'echo SECRET; false', no_log: true, onlyif: echo SECRET]}
quiet: {cmd.run: [name: 'echo SECRET; false', output_loglevel: quiet]}
argument: {cmd.run: [name: false -pSECRET]}
timeout: {cmd.run: [name: 'sleep 600 # SECRET', timeout: 0.1]}
url: {test.configurable_test_state: [comment: 'see https://me:SECRET@127.0.0.1/a and http://SECRET@127.0.0.1']}
"""


def test_the_log_holds_no_secret(minion):
    minion.state("main.sls", SECRETIVE)
    log = minion.run("-l", "trace", "state.apply", "main").err
    assert "State [argument]: Command run" in log and "https://*@127.0.0.1/a and http://*@127.0.0.1" in log
    assert "SECRET" not in log


@pytest.mark.parametrize("options", ["-b -B {}/", "-bB{}/", "-b --pre={}/", "-b -Y ../../../../..{}/"])
def test_patch_options_cannot_write_in_a_dry_run(minion, options):
    (minion.work / "file").write_text("old\n")
    minion.state("mend.patch", "--- file\n+++ file\n@@ -1 +1 @@\n-old\n+new\n")
    words = [f"{minion.work}/file", "source=salt://mend.patch", f"options={options.format(minion.work)}", "test=True"]
    assert "options are not allowed" in minion.run("state.single", "file.patch", *words).out
    assert [path.name for path in minion.work.iterdir()] == ["file"]
