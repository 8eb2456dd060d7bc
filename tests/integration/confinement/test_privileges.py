"""pinch with few rights, and without executable data."""

import re

import pytest

from support import process
from support.paths import BUILD
from support.probes import PYTHON, apply_under, as_user, commands, python

OWNED = "/opt/file: {file.managed: [user: nobody, contents: text]}"


def test_a_user_does_what_its_capabilities_allow(root, root_minion):
    wrapper = as_user(root_minion)
    root.sh("chown alice /opt")
    lacking = apply_under(wrapper, root_minion, OWNED)["/opt/file"]
    assert lacking["result"] is False
    assert "pinch lacks CAP_CHOWN" in lacking["comment"]
    assert apply_under(as_user(root_minion, "chown", "fowner"), root_minion, OWNED)["/opt/file"]["result"] is True
    assert root.sh("stat -c %U /opt/file") == "nobody\n"


def test_root_without_a_capability_is_told_which(root_minion):
    wrapper = ["setpriv", "--bounding-set", "-chown,-setuid"]
    assert "pinch lacks CAP_CHOWN" in apply_under(wrapper, root_minion, OWNED)["/opt/file"]["comment"]
    tool = apply_under(wrapper, root_minion, commands({"tool": "chown nobody /opt"}))["tool"]
    assert re.search(r"pinch lacks CAP_CHOWN, which \S+/chown likely needs", tool["comment"])
    other = apply_under(wrapper, root_minion, commands({"other": "true"}, runas="nobody"))["other"]
    assert "pinch lacks CAP_SETUID" in other["comment"]


def test_runas_from_a_user_passes_no_capability_on(root_minion):
    wrapper = as_user(root_minion, "setuid", "setgid", "chown")
    line = "id -un; grep -E '^Cap(Inh|Prm|Eff|Amb)' /proc/self/status | cut -f2 | sort -u"
    state = apply_under(wrapper, root_minion, commands({"other": line}, runas="nobody", cwd="/"))["other"]
    assert state["changes"]["stdout"].split() == ["nobody", "0" * 16]


@pytest.mark.release_only
def test_lost_rights_are_explained(root, root_minion):
    root.sh("""
        cd /usr/local/bin; cp /bin/cat setuid-cat; chmod u+s setuid-cat
        cp /bin/cat capable-cat; setcap cap_dac_override+p capable-cat
    """)
    wrapper = as_user(root_minion)
    sls = commands({"setuid": "setuid-cat /etc/shadow", "capable": "true && capable-cat /etc/shadow", "plain": "false"})
    assert apply_under(wrapper, root_minion, sls)["setuid"]["result"] is True

    results = apply_under([*wrapper, "--no-new-privs"], root_minion, sls)
    assert (
        "setuid-cat ran without its setuid rights, because pinch was started with no_new_privs"
        in results["setuid"]["comment"]
    )
    assert "capable-cat ran without its file-capability rights" in results["capable"]["comment"]
    assert results["plain"]["comment"] == 'Command "false" run'
    traced = apply_under([*wrapper, "strace", "-f", "-etrace=none", "-o/dev/null"], root_minion, sls)
    assert "because pinch is traced by process" in traced["setuid"]["comment"]


@pytest.mark.release_only
def test_memory_that_cannot_be_locked_is_one_warning(minion, mock_master):
    minion.give_key()
    minion.configure(**mock_master.minion_settings)
    daemon = minion.start(
        program=["setpriv", "--bounding-set=-ipc_lock", "prlimit", "--memlock=0", BUILD / "pinch", "minion"]
    )
    mock_master.wait_for_minion()
    for _ in range(2):
        assert mock_master.run("cmd.run", "echo works")["return"] == "works"
    assert daemon.log().count("CAP_IPC_LOCK") == 1


@pytest.mark.release_only
def test_no_program_has_an_executable_stack_or_writable_code():
    programs = [path for path in BUILD.glob("pinch*") if path.is_file() and path.read_bytes()[:4] == b"\x7fELF"]
    assert len(programs) >= 4
    for program in programs:
        segments = process.run(["readelf", "-lW", program]).ok().out
        assert re.search(r"GNU_STACK.* RW ", segments)
        assert "RWE" not in segments


MDWE = "import ctypes; prctl = ctypes.CDLL(None).prctl"


def needs_mdwe():
    if process.run([PYTHON, "-c", f"{MDWE}; exit(prctl(65, 3, 0, 0, 0))"]).code != 0:
        pytest.skip("PR_SET_MDWE with PR_MDWE_NO_INHERIT needs Linux 6.7")


@pytest.mark.may_skip
@pytest.mark.release_only
def test_pinch_forbids_executable_data_to_itself_alone(minion, mock_master):
    needs_mdwe()
    minion.give_key()
    minion.configure(**mock_master.minion_settings)
    trace = minion.folder / "trace"
    daemon = minion.start(program=["strace", "-Df", "-o", trace, "-Xraw", "-etrace=prctl", BUILD / "pinch", "minion"])
    mock_master.wait_for_minion()
    answer = mock_master.run("cmd.run", python(f"{MDWE}; print(prctl(66, 0, 0, 0, 0))"))["return"]
    assert answer == "0"
    # The job's worker may be ending.
    maps = {pid: process.proc_text(pid, "maps") for pid in process.process_tree(daemon.pid)}
    assert maps[daemon.pid] and not any(" rwx" in text for text in maps.values())

    def confined():
        return set(re.findall(r"^(\d+) +prctl\(0x41, 0x3", trace.read_text(), re.MULTILINE))

    process.wait_for(lambda: len(confined()) >= 3, "the daemon, its link and the job's worker in the trace")


@pytest.mark.may_skip
def test_an_inherited_rule_breaks_nothing_of_pinch(root_minion):
    needs_mdwe()
    wrapper = [PYTHON, "-c", f"{MDWE}; import os, sys; prctl(65, 1, 0, 0, 0); os.execv(sys.argv[1], sys.argv[1:])"]
    sls = """
        /opt/file: {file.managed: [contents: "{{ 'abc' | regex_replace('b+', 'x') }}"]}
        confined: {cmd.run: [name: cat /opt/file, sandbox: strict]}
        killed: {cmd.run: [name: kill -ABRT $$]}
    """
    results = apply_under(wrapper, root_minion, sls)
    assert results["confined"]["changes"]["stdout"] == "axc"
    assert "started with PR_SET_MDWE" in results["killed"]["comment"]


def test_a_policy_lets_a_user_keep_its_crontab(root, root_minion):
    """Only the set-id crontab may search the folder of the tables."""
    wrapper = as_user(root_minion)
    sls = "job: {cron.present: [name: 'true', user: alice]}"
    policy = root_minion.config_dir / "pinch-policy.yaml"
    policy.write_text("protect_paths: [/var/spool/cron]")
    assert "policy protects" in apply_under(wrapper, root_minion, sls)["job"]["comment"]
    policy.write_text("protect_paths: [/opt/other]")
    assert apply_under(wrapper, root_minion, sls)["job"]["result"] is True
    assert "* * * * * true" in root.sh("crontab -l -u alice")
