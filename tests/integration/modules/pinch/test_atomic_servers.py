"""Bad runs against Debian's nginx and sshd under systemd: each takes itself back, and both answer as before."""

import random
from contextlib import ExitStack, closing

import pytest
import yaml

from support.minion import Minion, by_id
from support.root import Root
from support.servers import BAD_SUFFIX, PROGRAMS, server_repository

SETUP = """
cp -r "$repository" /srv/repo
echo 'deb [trusted=yes] file:/srv/repo ./' >/etc/apt/sources.list
apt-get update
good() { dpkg-deb --show --showformat='${Package}=${Version}' /srv/repo/$1_[0-9]*.deb; }
# The image may have been made on another day than the repository.
DEBIAN_FRONTEND=noninteractive apt-get install -y --allow-downgrades "$(good nginx)" "$(good openssh-server)"
echo '# edited on this host' | tee -a /etc/nginx/nginx.conf /etc/ssh/sshd_config
echo welcome >/var/www/html/index.html
useradd -m -s /bin/sh -p '*' deploy
ssh-keygen -q -t ed25519 -N '' -f /root/key
install -D -o deploy -m 600 /root/key.pub /home/deploy/.ssh/authorized_keys
echo "localhost $(cat /etc/ssh/ssh_host_ed25519_key.pub)" >/root/known
"""
# The login also proves that the host's key is the same.
HEALTH = """#!/bin/bash -e
exec 3<>/dev/tcp/127.0.0.1/80
printf 'GET / HTTP/1.0\\r\\n\\r\\n' >&3
grep -x welcome <&3
ssh -n -i /root/key -o BatchMode=yes -o UserKnownHostsFile=/root/known -o UpdateHostKeys=no deploy@localhost id
"""
# The lists of packages and accounts are compared entry by entry, since their tools may reorder them. apt also updates a
# package's priority, and sshd's own account gets the date of its package's installation.
SNAPSHOT = r"""
each() {
    find /etc /usr /var /home /root /srv -xdev \( -path /var/log -o -path /var/cache -o -path /var/tmp \
        -o -path /var/lib/apt/lists -o -path '/var/lib/dpkg/*-old' -o -path '/etc/*-' -o -name ld.so.cache \
        -o -path /etc/.pwd.lock -o -path '/var/lib/ucf/*.[0-9]' -o -path /var/lib/dpkg/status \
        -o -path /var/lib/apt/extended_states -o -path /etc/passwd -o -path /etc/shadow \) -prune -o "$@"
}
grep -hv ^Priority: /var/lib/dpkg/status /var/lib/apt/extended_states | perl -00 -pe 's/\n(?!\z)/|/g'
sed -E 's/^(sshd:!:)[0-9]+/\1/' /etc/passwd /etc/shadow
stat -c '%n %a %u %g' /etc/passwd /etc/shadow
each -type f -printf '%p %m %U %G %s\n' -o -printf '%p %y %m %U %G %l\n'
each -type f \( ! -path '/usr/*' -o -path '/usr/sbin/*' \) ! -path '/srv/repo/*' -exec md5sum {} +
for unit in nginx ssh; do echo "$unit $(systemctl is-active $unit) $(systemctl is-enabled $unit)"; done
"""


def state(function, name, **arguments):
    return {function: [{"name": name}, *({key: value} for key, value in arguments.items())]}


def watched(service, change, **options):
    return {"change": change, "service": state("service.running", service, watch=["change"], **options)}


def heard(service, change):
    return {"change": change, "service": state("service.running", service, listen=[{"file": "change"}])}


def upgrade(package, service):
    return watched(service, state("pkg.installed", package, version=f"*{BAD_SUFFIX}"))


SITE = "/etc/nginx/sites-available/default"
SSHD = "/etc/ssh/sshd_config"
FAULTS = {
    "nginx-syntax": watched("nginx", state("file.append", "/etc/nginx/nginx.conf", text="nonsense")),
    "nginx-upgrade": upgrade("nginx", "nginx"),
    "account-expired": {"change": state("user.present", "deploy", expire=1)},
    "nginx-port": watched("nginx", state("file.replace", SITE, pattern=r"\b80\b", repl="8080")),
    "nginx-root-reloaded": watched(
        "nginx", state("file.replace", SITE, pattern="/var/www/html", repl="/nowhere"), reload=True
    ),
    "nginx-listener": heard("nginx", state("file.managed", "/etc/nginx/conf.d/bad.conf", contents="nonsense")),
    "nginx-folder-gone": watched("nginx", state("file.absent", "/etc/nginx")),
    "site-renamed": {"change": state("file.rename", "/var/www/old", source="/var/www/html")},
    "site-unreadable": {"change": state("file.directory", "/var/www/html", mode="0700", user="deploy")},
    "nginx-removed": {"change": state("pkg.removed", "nginx")},
    "nginx-purged": {"change": state("pkg.purged", "all", pkgs=["nginx", "nginx-common"])},
    "nginx-stopped": {"change": state("service.dead", "nginx", enable=False)},
    "nginx-masked": {"stop": state("service.dead", "nginx"), "change": state("service.masked", "nginx")},
    "nginx-unit": watched(
        "nginx",
        state(
            "file.managed",
            "/etc/systemd/system/nginx.service.d/bad.conf",
            contents="[Service]\nExecStartPre=/bin/false",
            makedirs=True,
        ),
    ),
    "sshd-syntax": watched("ssh", state("file.append", SSHD, text="Nonsense yes")),
    "sshd-denies": watched("ssh", state("file.managed", f"{SSHD}.d/deny.conf", contents="DenyUsers deploy")),
    "sshd-upgrade": upgrade("openssh-server", "ssh"),
    "sshd-purged": {"change": state("pkg.purged", "openssh-server")},
    "account-removed": {"change": state("user.absent", "deploy", force=True)},
    "sshd-stopped-by-command": {"change": state("cmd.run", "systemctl stop ssh", undo="systemctl start ssh")},
}
IN_CI = ("nginx-syntax", "nginx-upgrade", "account-expired")
HARMLESS = [
    state("file.managed", "/etc/motd", contents="hello"),
    state("file.managed", "/srv/app/deep/settings", contents="a = 1", makedirs=True, mode="0600"),
    state("file.symlink", "/usr/local/bin/tool", target="/bin/true"),
    state("file.append", "/etc/nginx/nginx.conf", text="# managed"),
    state("group.present", "operators"),
    state("user.present", "visitor"),
    state("pkg.held", "openssh-client"),
    state("host.present", "db.test", ip="192.0.2.1"),
]


class Servers:
    """One host for all runs, since each must leave it as it was. After one that does not, another is made."""

    def __init__(self, folders):
        self.folders = folders
        self.stack = ExitStack()
        self.is_sound = False

    def renew(self):
        self.stack.close()
        folder = self.folders.mktemp("servers")
        repository = server_repository()
        self.root = self.stack.enter_context(Root(systemd=True, packages=list(PROGRAMS), share=[folder]))
        self.minion = self.stack.enter_context(closing(Minion(folder, self.root)))
        self.root.sh(f"repository={repository}\n{SETUP}", timeout=600)
        self.root.write("/usr/local/bin/health", HEALTH, 0o755)
        self.answer = self.root.sh("/usr/local/bin/health")
        self.before = self.snapshot()

    def snapshot(self):
        return set(self.root.sh(SNAPSHOT).splitlines())


@pytest.fixture(scope="module")
def servers(tmp_path_factory):
    made = Servers(tmp_path_factory)
    with made.stack:
        yield made


@pytest.mark.parametrize(
    "fault", [pytest.param(name, marks=[] if name in IN_CI else [pytest.mark.soak]) for name in FAULTS]
)
def test_a_bad_run_takes_itself_back(servers, fault):
    if not servers.is_sound:
        servers.renew()
    servers.is_sound = False
    chance = random.Random(fault)
    states = {f"harmless-{number}": body for number, body in enumerate(chance.sample(HARMLESS, 3))}
    states |= FAULTS[fault]
    # A reload returns before the new workers have taken over.
    check = "sleep 1; /usr/local/bin/health" if "reloaded" in fault else "/usr/local/bin/health"
    states["health"] = state("cmd.run", check)
    minion = servers.minion
    minion.state("bad.sls", yaml.safe_dump(states, sort_keys=False))

    run = minion.pinch("apply", "-c", minion.config_dir, "--atomic", "--out", "json", "bad", timeout=600)

    results = by_id(run.json()["local"])
    rollback = results.pop("rollback")
    assert run.code == 1
    assert results["change"]["changes"], results["change"]
    assert list(results.values())[-1]["result"] is False
    assert rollback["result"] is True, rollback["comment"]
    assert sorted(servers.snapshot() ^ servers.before) == []
    assert servers.root.sh(check) == servers.answer
    servers.is_sound = True
