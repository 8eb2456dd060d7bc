"""The command line: help, Salt's names, `pinch apply`, and what a terminal shows."""

import contextlib
import os
import pty
import re
import signal
import subprocess

import pytest

from support import process
from support.minion import by_id, write
from support.paths import BUILD, PINCH, SOURCE

TOUCH = "{0}:\n  file.managed: [name: {1}/{0}, contents: new]\n"


def apply(minion, *words):
    return minion.pinch("apply", "-c", minion.config_dir, *words)


def applied(minion, *words):
    return list(by_id(apply(minion, "--out=json", *words).ok().json()["local"]))


def commands(minion):
    return re.findall(r"^  (\w+) ", minion.pinch("--help").ok().out, re.MULTILINE)


def test_the_manual_has_every_command_and_flag(minion):
    manual = (SOURCE / "docs/commands.md").read_text()
    assert {"minion", "call", "apply", "doctor"} <= set(commands(minion))
    for command in commands(minion):
        assert f"pinch {command}" in manual
    for command in ("minion", "call", "apply", "doctor"):
        flags = re.findall(r"^  (?:-\w,|   ) (--[\w-]+)", minion.pinch(command, "--help").ok().out, re.MULTILINE)
        assert len(flags) > 4
        assert [flag for flag in flags if flag not in manual] == []


def test_the_reference_is_current():
    generated = process.run([BUILD / "tools/reference"]).ok().out
    assert "#### `file.append`" in generated
    is_current = generated == (SOURCE / "docs/reference.md").read_text()
    assert is_current, "run ./dev reference"


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["aply"], "did you mean apply?"),
        (["test.ping"], "pinch call test.ping"),
        (["motd.sls"], "pinch apply motd.sls"),
        (["call", "--locl", "test.ping"], "did you mean --local?"),
        (["call"], "name a function"),
        (["call", "--out"], "--out needs a value"),
        (["apply", "--pillar", "x"], "KEY=VALUE"),
        (["apply", "web", "test=True"], "use --dry-run"),
        (["help", "aply"], "did you mean apply?"),
        (["call", "--local", "--state-output=tres", "test.ping"], "must be one of full, terse"),
        (["minion", "extra"], "unexpected argument 'extra'"),
    ],
)
def test_a_wrong_command_line(minion, words, message):
    result = minion.pinch(*words)
    assert (result.code, result.out) == (64, "") and message in result.err


def test_a_wrong_format_is_refused_before_anything_runs(minion):
    result = minion.run("--out=jsno", "cmd.run", "touch ran", f"cwd={minion.work}")
    assert result.code == 64 and not (minion.work / "ran").exists()


def test_the_start_of_a_name_lists_what_it_could_be(minion):
    result = minion.run("log.e")
    assert result.code == 1 and "Did you mean log.error, log.exception?" in result.err


def test_started_under_salts_names(minion):
    for name in ("salt-call", "salt-minion"):
        (minion.work / name).symlink_to(PINCH)
        assert process.run([minion.work / name, "--version"]).ok().out.split()[:2] == [name, "3008.6"]
    result = process.run([minion.work / "salt-call", "test.echo", "hi", "--local", "-c", minion.config_dir])
    assert result.ok().out == "local:\n    hi\n"


def test_output_to_a_file(minion):
    minion.run("--out=txt", "--out-file=out", "test.echo", "one").ok()
    assert minion.run("--out=txt", "--out-file=out", "--out-file-append", "test.echo", "two").ok().out == ""
    assert (minion.work / "out").read_text() == "local: one\nlocal: two\n"


def test_output_that_is_closed_lands_in_no_other_file(minion):
    words = ["call", "--local", "-c", minion.config_dir, "test.echo", "secret"]
    process.run(["sh", "-c", '"$@" >&-', "sh", PINCH, *words]).ok()
    assert (minion.folder / "var/log/salt/minion").read_text() == ""


def test_the_description_of_a_function(minion):
    text = minion.run("--doc", "test.sleep").ok().out
    assert text.startswith("test.sleep:\n") and "length (required): Seconds to wait." in text


def test_each_kind_of_target(minion):
    for name in ("one.sls", "web/init.sls", "tree/inner.sls"):
        write(minion.work / name, TOUCH.format(name.split("/")[0].removesuffix(".sls"), minion.folder))
    write(minion.work / "tree/top.sls", "base: {'*': [inner]}")
    assert applied(minion, "one.sls", "web/init.sls") == ["one", "web"]
    assert applied(minion, "web") == applied(minion, "./web/") == ["web"]
    assert applied(minion, "tree") == applied(minion, "--file-root", "tree", "inner") == ["tree"]
    assert applied(minion, "tree/top.sls") == ["tree"]
    for target, message in (("no.sls", "open no.sls: No such file"), ("./", "neither an .sls file")):
        result = apply(minion, target)
        assert result.code == 1 and message in result.err


def test_a_slip_gets_a_hint(minion):
    write(minion.work / "typo.sls", "a: file.manged")
    write(minion.work / "site.yaml", "a: test.nop")
    write(minion.work / "fails.sls", "a: test.fail_without_changes")
    for words, hint in (
        ([], "there is no top.sls in /"),
        (["typo"], "For the file here, write typo.sls"),
        (["site.yaml"], "must end in .sls"),
        (["typo.sls"], "Did you mean file.managed?"),
    ):
        result = apply(minion, *words)
        assert result.code == 1 and hint in result.err and result.err.count("Hint") == 1
    assert "Hint" not in apply(minion, "fails.sls").err


def test_drift_and_failure_have_codes_of_their_own(minion):
    write(minion.work / "a.sls", TOUCH.format("made", minion.folder))
    write(minion.work / "bad.sls", "bad: test.fail_without_changes")
    assert apply(minion, "--dry-run", "a.sls").code == 0
    assert apply(minion, "--dry-run", "--drift-exit-code", "a.sls").code == 3
    assert not (minion.folder / "made").exists()
    assert apply(minion, "--drift-exit-code", "a.sls", "bad.sls").code == 1
    assert apply(minion, "--dry-run", "--drift-exit-code", "a.sls").code == 0
    write(minion.work / "none.sls", "{% if false %}bad: test.fail_without_changes{% endif %}")
    assert apply(minion, "none.sls").code == 0


def test_pillar_from_flags_lies_over_the_roots(minion):
    minion.pillar("web: {port: 80, name: a}")
    write(minion.work / "a.sls", "'{{ pillar.web.name }} {{ pillar.web.port + 1 }}': test.nop")
    assert applied(minion, "--pillar", "web:port=8080", "a.sls") == ["a 8081"]
    misspelt = apply(minion, "--pillar-root", "pilar", "a.sls")
    assert (misspelt.code, misspelt.out) == (1, "") and "--pillar-root pilar: No such file" in misspelt.err


def test_apply_needs_no_root_and_no_configuration(root, tmp_path):
    write(tmp_path / "home/a.sls", TOUCH.format("made", tmp_path / "home"))
    root.sh(f"chown -R nobody {tmp_path}/home; cp {PINCH} /usr/bin/pinch; mkdir -p -m 700 /etc/salt")
    user = ["setpriv", "--reuid=nobody", "--regid=nogroup", "--clear-groups", "env", f"HOME={tmp_path}/home"]
    result = root.run([*user, "pinch", "apply", "--out=json", tmp_path / "home/a.sls"])
    assert (result.code, result.err) == (0, "")
    assert (tmp_path / "home/made").read_text() == "new\n"


def read_screen(terminal):
    shown = b""
    with open(terminal, "rb", 0) as screen, contextlib.suppress(OSError):
        while chunk := screen.read(4096):
            shown += chunk
    return shown.decode()


def on_terminal(minion, *words, **environment):
    """What a terminal is sent by `pinch apply`."""
    ours, theirs = pty.openpty()
    command = [PINCH, "apply", "-c", minion.config_dir, *words]
    env = {**os.environ, "TERM": "xterm", "NO_COLOR": "", **environment}
    with subprocess.Popen(command, stdout=theirs, stderr=theirs, cwd=minion.work, env=env):
        os.close(theirs)
        return read_screen(ours)


def test_progress_and_coloured_diffs_only_on_a_terminal(minion):
    write(minion.folder / "motd", "old\n")
    write(minion.work / "a.sls", TOUCH.format("motd", minion.folder) + '"odd\\e[2J": test.nop\n')
    shown = on_terminal(minion, "-n", "a.sls")
    assert shown.startswith("\r\033[K[1/2] file.managed motd\r\033[K[2/2] test.nop odd [2J\r\033[K")
    assert "\033[0;31m-old" in shown and "\033[0;32m+new" in shown

    write(minion.work / "a.sls", TOUCH.format("motd", minion.folder))
    plain = on_terminal(minion, "-n", "a.sls", NO_COLOR="1")
    assert "[1/1]" in plain and "\033[0" not in plain
    assert "\033" not in on_terminal(minion, "-n", "a.sls", TERM="dumb")
    piped = apply(minion, "-n", "a.sls")
    assert "+new" in piped.out and "\033" not in piped.out + piped.err


def test_ctrl_c_ends_the_run_and_points_to_its_journal(minion):
    ours, theirs = pty.openpty()
    waiting = f"waits: {{cmd.run: [name: 'touch {minion.work}/started; sleep 600']}}\n"
    write(minion.work / "a.sls", TOUCH.format("first", minion.work) + waiting + TOUCH.format("last", minion.work))
    command = ["env", "--default-signal=INT", "setsid", "--ctty", PINCH, "apply", "-c", minion.config_dir, "a.sls"]
    with subprocess.Popen(command, stdin=theirs, stdout=theirs, stderr=theirs, cwd=minion.work) as run:
        os.close(theirs)
        process.wait_for((minion.work / "started").exists, "the command to start")
        os.write(ours, b"\x03")
        assert "Interrupted. 'pinch history'" in read_screen(ours)
    assert run.returncode == -signal.SIGINT
    assert (minion.work / "first").exists() and not (minion.work / "last").exists()


@pytest.mark.release_only
def test_a_local_ping_reads_nothing_that_it_does_not_need(minion, tmp_path):
    minion.pillar("a: 1")
    trace = tmp_path / "trace"
    words = ["call", "--local", "-c", minion.config_dir, "test.ping"]
    process.run(["strace", "-f", "-o", trace, "-e", "trace=%file,%network,%process", PINCH, *words]).ok()
    calls = trace.read_text()
    assert f"{minion.config_dir}/minion" in calls
    assert re.findall(r"openssl\.cnf|os-release|top\.sls|socket\(|SIGCHLD|libzmq|libcurl", calls) == []
