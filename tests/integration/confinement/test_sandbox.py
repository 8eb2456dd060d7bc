"""Each guard from both sides: what it stops, and that the same command works where it is lifted."""

import os
import platform

import pytest

from support import process
from support.probes import LISTENER, PYTHON, apply_under, as_user, commands, connect, python
from support.process import wait_for


def succeeded(results):
    return {name for name, state in results.items() if state["result"]}


def outputs(results):
    return {name: state["changes"].get("stdout") if state["result"] else state for name, state in results.items()}


def landlock_answers(answer):
    """Starts pinch on what looks like another kernel: the first such call of each process asks for the version."""
    return [
        "strace",
        "-f",
        "-o/dev/null",
        "-etrace=landlock_create_ruleset",
        f"-einject=landlock_create_ruleset:{answer}",
    ]


STATUS = "grep -E '^(NoNewPrivs|Seccomp):' /proc/self/status | cut -f2 | xargs"
# With no handle to read, the kernel answers EFAULT.
BY_HANDLE = python(
    "import ctypes as c; c.CDLL(None, use_errno=True).open_by_handle_at(-100, None, 0); print(c.get_errno())"
)


def test_the_default_filters_a_few_calls_and_off_none(root_minion):
    probes = {"status": STATUS, "call": BY_HANDLE}
    assert outputs(root_minion.apply(commands(probes))) == {"status": "0 2", "call": "1"}
    assert outputs(root_minion.apply(commands(probes, sandbox=False))) == {"status": "0 0", "call": "14"}
    without_the_right = ["setpriv", "--bounding-set", "-sys_admin"]
    assert outputs(apply_under(without_the_right, root_minion, commands({"status": STATUS}))) == {"status": "0 0"}


def test_the_default_lets_configuration_work_through(root, root_minion):
    root.sh("useradd alice; cp /usr/bin/id /usr/local/bin/setuid-id; chmod u+s /usr/local/bin/setuid-id")
    lines = {
        "setuid": "setpriv --reuid=alice setuid-id -u",
        "mount": "mount -t tmpfs none /mnt && echo 0",
        "container": "unshare --user --map-root-user --mount --pid --net --fork id -u",
        "generated code": python("import mmap; mmap.mmap(-1, 4096, prot=7); print(0)"),
    }
    assert outputs(root_minion.apply(commands(lines))) == dict.fromkeys(lines, "0")
    assert "/mnt tmpfs" in root.read("/proc/self/mounts")


# Calls open_by_handle_at with no handle, and exits with the error's number.
I386_PROGRAM = """
.globl _start
_start: mov $342, %eax; mov $-100, %ebx; xor %ecx, %ecx; int $0x80
        neg %eax; mov %eax, %ebx; mov $1, %eax; int $0x80
"""


@pytest.mark.may_skip
@pytest.mark.skipif(platform.machine() != "x86_64", reason="the program is for x86")
def test_a_32_bit_program_runs_and_is_filtered_too(minion):
    program = minion.work / "i386"
    process.run(["cc", "-m32", "-nostdlib", "-static", "-xassembler", "-o", program, "-"], stdin=I386_PROGRAM).ok()
    codes = [
        minion.call("cmd.retcode", program, f"sandbox={level}", "ignore_retcode=True")
        for level in ("off", "default", "strict")
    ]
    assert codes == [14, 1, 1]


STOPPED = {
    "create": "touch /opt/t/new",
    "write": "echo more >>/opt/t/file",
    "write in /tmp": "touch /tmp/new",
    "chmod": "chmod 600 /opt/t/file",
    "touch": "touch /opt/t/file",
    "on another mount": "touch /run/new",
    "mode of a device": "chmod 666 /dev/stdin",
    "read a device": "head -c1 /opt/t/device",
    "sysctl": "echo 63 >/proc/sys/net/ipv4/ip_default_ttl",
    "key": "cat $KEY",
    "key by a link": "cat /opt/t/key",
    "file of another user": "cat /opt/t/private",
    "signal": "kill -0 $(cat /opt/t/pid)",
    "see a process": "pgrep -f 'selector[s]'",
    "mount": "mount -t tmpfs none /mnt",
    "user namespace": "unshare --user true",
    "network": connect("INET", ("127.0.0.1", 7000)),
    "socket": connect("UNIX", "/opt/t/socket"),
    "abstract socket": connect("UNIX", "\0test"),
    "datagram": python(
        "import _socket as s; s.socketpair(s.AF_UNIX, s.SOCK_DGRAM)[0].sendto(b'x', '/opt/t/datagrams')"
    ),
    "fifo": "echo | dd of=/opt/t/fifo oflag=nonblock",
    "shared memory": "ipcs -m | grep -w 12345",
}
ALLOWED = {
    "read": "cat /opt/t/file /etc/passwd /proc/cpuinfo",
    "temporary files": 'cd $(mktemp -d) && mkdir a && echo "#!/bin/sh" >a/b && chmod +x a/b && mv a/b c && ./c',
    "a fresh TMPDIR": 'test -z "$(ls -A $TMPDIR)"',
    "devices": "head -c1 /dev/urandom >/dev/null; echo >/dev/stdout",
    "own processes": "sleep 9 & kill $!",
    "own loopback": python("import _socket as s; a = s.socket(); a.listen(); s.socket().connect(a.getsockname())"),
    "a pair of sockets and a thread": python(
        "import _socket, _thread; _socket.socketpair(); _thread.start_new(id, (1,))"
    ),
}


@pytest.fixture
def furnished(root, root_minion, beside):
    """Things for a command to reach, and the arguments that tell it of the key."""
    key = root_minion.pki_dir / "minion.pem"
    root.sh(f"""
        mkdir -p /opt/t {key.parent}; cd /opt/t; echo key >{key}; ln -s {key} key; echo text >file
        mkfifo fifo; mknod device c 1 5; install -m600 -o nobody file private; ipcmk -M 12345
        for filler in $(seq 50); do /bin/true; done
    """)
    beside(PYTHON, "-c", LISTENER.replace("waiting.select()", "os.read(os.pipe()[0], 1)"))
    wait_for(root.path("/opt/t/pid").exists, "the listener")
    return {"env": {"KEY": str(key)}, "cwd": "/"}


def test_what_strict_stops_the_default_does_not(root_minion, furnished):
    results = root_minion.apply(commands({**STOPPED, **ALLOWED}, sandbox="strict", **furnished))
    assert succeeded(results) == set(ALLOWED)
    assert results["create"]["comment"].endswith("\nIt ran in the sandbox strict")
    assert succeeded(root_minion.apply(commands(STOPPED, **furnished))) == set(STOPPED)


@pytest.mark.release_only
def test_strict_holds_with_the_first_landlock(root_minion, furnished):
    sls = commands({**STOPPED, **ALLOWED}, sandbox="strict", **furnished)
    results = apply_under(landlock_answers("retval=2:when=1"), root_minion, sls)
    assert succeeded(results) == set(ALLOWED)


def test_strict_works_for_an_ordinary_user(root, root_minion, furnished):
    wrapper = as_user(root_minion)
    root.sh("chown alice /opt/t /opt/t/file /opt/t/socket /opt/t/fifo")
    mine = ["create", "write", "chmod", "key", "network", "socket", "fifo"]
    lines = {name: STOPPED[name] for name in mine}
    results = apply_under(wrapper, root_minion, commands({**lines, **ALLOWED}, sandbox="strict", **furnished))
    assert succeeded(results) == set(ALLOWED)
    assert succeeded(apply_under(wrapper, root_minion, commands(lines, **furnished))) == set(mine)


def test_a_mapping_opens_what_it_names_and_no_more(root, root_minion, furnished):
    def opened(sandbox, **more):
        return succeeded(root_minion.apply(commands({**STOPPED, **more}, sandbox=sandbox, **furnished)))

    assert opened({"write": ["/opt/t/file"]}) == {"write", "chmod", "touch"}
    assert opened({"network": True}) == {"network"}
    assert opened({"capabilities": ["dac_override"]}) == {"file of another user"}
    moving = {"move the keys": f"mv {root_minion.config_dir} {root_minion.folder}/moved"}
    assert opened({"write": ["/"]}, **moving) == {
        "create",
        "write",
        "write in /tmp",
        "chmod",
        "touch",
        "on another mount",
        "fifo",
    }


def test_a_capability_reaches_another_user(root, root_minion):
    root.sh("useradd alice")
    lines = {"bind": python("import _socket as s; s.socket().bind(('127.0.0.1', 80))")}
    for capabilities, result in [([], False), (["net_bind_service"], True)]:
        sandbox = {"network": True, "capabilities": capabilities}
        assert root_minion.apply(commands(lines, runas="alice", sandbox=sandbox))["bind"]["result"] is result


def forks(count):
    """Each child lives until its parent ends, however long the forks take."""
    child = "os.close(alive); os.read(wait, 1); os._exit(0)"
    return python(f"import os\nwait, alive = os.pipe()\nfor _ in range({count}):\n if not os.fork(): {child}")


LIMITED = {
    "little memory": python("bytearray(20 << 20)"),
    "much memory": python("b'x' * (200 << 20)"),
    "a large temporary file": "head -c 200M /dev/zero >$TMPDIR/large",
    "few processes": forks(5),
    "many processes": forks(30),
}


def test_limits_by_rlimit(root, root_minion):
    # The kernel counts a uid's processes across all roots, and other tests have an alice too.
    root.sh("useradd --uid 48211 alice")
    sandbox = {"memory": "64M", "pids": 10}
    results = root_minion.apply(commands(LIMITED, runas="alice", sandbox=sandbox))
    assert succeeded(results) == {"little memory", "few processes"}
    assert results["much memory"]["comment"].endswith("in the sandbox strict with {memory: 64M, pids: 10}")
    refused = root_minion.apply(commands({"as root": "true"}, sandbox=sandbox))["as root"]
    assert (refused["result"], refused["changes"]) == (False, {})
    assert "pids needs a writable cgroup" in refused["comment"]


def groups():
    """os.walk passes over a group that goes meanwhile."""
    return [name for _, names, _ in os.walk("/sys/fs/cgroup") for name in names if name.startswith("pinch-sandbox-")]


@pytest.mark.may_skip
def test_limits_by_cgroup(minion):
    results = minion.apply(commands(LIMITED, sandbox={"memory": "64M", "pids": 10}))
    if "pids needs a writable cgroup" in results["few processes"]["comment"]:
        pytest.skip("this host offers no pids controller")
    assert succeeded(results) == {"little memory", "few processes"}
    wait_for(lambda: not groups(), "the control groups to go")


def test_daemons_timeouts_scripts_and_checks_in_a_sandbox(root, root_minion):
    root.sh("mkdir /opt/t /opt/s; mkfifo /opt/t/go /opt/t/on")
    root_minion.state("behind.sh", "read x </opt/t/on; touch /opt/t/behind")
    root_minion.state("script.sh", "echo $TMPDIR")
    results = root_minion.apply("""
        daemon: {cmd.run: [name: '(read x <go; echo; touch lived) &', cwd: /opt/t, sandbox: {write: [/opt/t]}]}
        late: {cmd.run: [name: 'sleep 654 & setsid sleep 654 & wait', timeout: 0.5, sandbox: strict]}
        salt://script.sh: {cmd.script: [sandbox: strict]}
        behind: {cmd.script: [name: 'salt://behind.sh', bg: true, cwd: /opt/s, sandbox: {write: [/opt/t]}]}
        checked: {test.succeed_with_changes: [onlyif: touch /opt/by-check, sandbox: strict]}
        absent: {cmd.run: [name: 'true', sandbox: {write: [/opt/absent]}]}
    """)
    wait_for(lambda: not root.run(["pgrep", "-fx", "sleep 654"]).out, "the late command's children to end")
    assert results["salt://script.sh"]["changes"]["stdout"] == "/dev/shm/tmp"
    assert results["checked"]["comment"] == "onlyif condition is false"
    assert "/opt/absent does not exist" in results["absent"]["comment"]
    assert root.sh("ls /opt/s") == ""
    root.sh("echo >/opt/t/go; echo >/opt/t/on")
    wait_for(root.path("/opt/t/behind").exists, "the script to go on")
    wait_for(root.path("/opt/t/lived").exists, "the daemon to go on")
    wait_for(lambda: not root.run(["pgrep", "pinch-"]).out, "the sandbox to end")


def test_a_state_cannot_loosen_the_sandbox_of_its_run(minion):
    sls = commands({"write": f"touch {minion.work}/new"}, sandbox="off")
    assert minion.apply(sls, "sandbox=strict")["write"]["result"] is False
    assert minion.apply(sls, "sandbox=default")["write"]["result"] is True


@pytest.mark.release_only
def test_confinement_that_cannot_be_had_fails_the_state(root, root_minion):
    def comment(wrapper, sandbox):
        results = apply_under(wrapper, root_minion, commands({"run": "touch /opt/ran"}, sandbox=sandbox))
        assert (results["run"]["result"], results["run"]["changes"]) == (False, {})
        return results["run"]["comment"]

    no_landlock = landlock_answers("error=ENOSYS")
    no_namespaces = ["strace", "-f", "-o/dev/null", "-etrace=unshare", "-einject=unshare:error=EPERM"]
    assert "Cannot set up the sandbox strict: this kernel has no Landlock" in comment(no_landlock, "strict")
    assert "no user namespace" in comment([*no_namespaces, "setpriv", "--bounding-set=-sys_admin"], "strict")
    assert "pinch does not hold sys_time" in comment([], {"capabilities": ["sys_time"]})
    assert not root.path("/opt/ran").exists()
    assert succeeded(apply_under(no_landlock, root_minion, commands({"plain": "true"}))) == {"plain"}


def test_a_sandbox_that_is_not_well_formed_fails_a_dry_run_too(minion):
    faults = {
        "strikt": "is none of default, strict, off",
        "true": "is none of default, strict, off",
        "{writes: [/tmp]}": "'writes' is none of write",
        "{write: [tmp]}": "write takes absolute paths, not 'tmp'",
        "{network: maybe}": "network is true or false",
        "{capabilities: [net_bind]}": "'net_bind' is not a capability",
        "{capabilities: ['chown,kill']}": "is not a capability",
        "{memory: 256}": "memory takes a size",
        "{memory: 1X}": "memory takes a size",
        "{pids: 0}": "pids takes a number",
    }
    sls = "".join(f"s{number}: {{cmd.run: [name: 'true', sandbox: {text}]}}\n" for number, text in enumerate(faults))
    for state, cause in zip(minion.apply(sls, "test=True").values(), faults.values(), strict=True):
        assert state["result"] is False
        assert cause in state["comment"]
