"""Undo of packages and holds, as the real dpkg, rpm and systemd see it."""

import pytest

from support.paths import SOURCE

LISTING = "dpkg-query -W -f '${Package} ${db:Status-Abbrev} ${Version}\n' | grep -v ' .n '; apt-mark showauto"


def build(root, spec, *words):
    root.run(["python3", "-I", SOURCE / "tests/support/packages.py", *(words or ["deb"])], stdin=spec).ok()


def install(root, names):
    root.sh(f"apt-get -qq update && apt-get -qy install {names}")


def undo(minion):
    return minion.pinch("undo", "-c", minion.config_dir, "--out", "json").json()["local"]


def test_versions_marks_holds_and_edits_come_back(root, root_minion):
    spec = """
        app 1 Depends=old /etc/app.conf=one
        app 2 Depends=new Conflicts=old /etc/app.conf=two /etc/app.d/new.conf=x
        old 1
        new 1 /etc/new.conf=x
        plugin 1 Depends=new
        purged 1 /etc/purged.conf=x /etc/purged/conf=x postrm='[ $1 != purge ] || rm -rf /etc/purged'
        fragile 1 postinst=false
    """
    build(root, spec)
    install(root, "app=1 purged && apt-mark hold app")
    root.sh("echo edited >/etc/purged/conf; echo mine >/etc/purged/extra")
    root.sh("echo edited >/etc/app.conf; echo mine >/etc/purged.conf.bak")
    facts = f"{LISTING}; grep -r . /etc/app* /etc/new* /etc/purged* 2>/dev/null | sort"
    before = root.sh(facts)
    sls = """
        app: {pkg.latest: [update_holds: true]}
        plugin: {pkg.installed: [hold: true]}
        purged: pkg.purged
        fragile: pkg.installed
    """
    assert [state["result"] for state in root_minion.apply(sls).values()] == [True, True, True, False]
    assert undo(root_minion)["refused"] == {}
    assert root.sh(facts) == before


@pytest.mark.release_only
def test_what_cannot_be_done_is_named_before_anything_changes(root, root_minion):
    build(root, "app 1\napp 2\nlibrary 1\nlater 1 Depends=library")
    install(root, "app=1")
    root_minion.apply("app: pkg.latest\nlibrary: pkg.installed")
    build(root, "app 2\nlibrary 1\nlater 1 Depends=library", "deb", "--keep-database")
    install(root, "later")
    before = root.sh(LISTING)
    refused = undo(root_minion)["refused"]
    assert "package cache has app 1" in refused["pkg:app"]
    assert "remove later" in refused["pkg:library"]
    assert root.sh(LISTING) == before

    root.sh("dpkg -P later && cp /srv/repo/app_1_all.deb /var/cache/apt/archives")
    assert undo(root_minion)["refused"] == {}
    assert root_minion.call("pkg.list_pkgs") == {"dpkg": "1", "app": "1"}


@pytest.mark.release_only
def test_a_later_hold_stops_undo(root, root_minion):
    build(root, "app 1\napp 2\nmended 1\nmended 2\nown 1")
    install(root, "app=1 mended=1")
    root_minion.apply("both: {pkg.latest: [pkgs: [app, mended]]}\nown: pkg.installed\napt-mark hold own: cmd.run")
    root.sh("apt-get -qy --allow-downgrades install mended=1; apt-mark hold app mended")
    before = root.sh(LISTING)
    assert undo(root_minion)["refused"] == {"pkg:app": "it has been held since"}
    assert root.sh(LISTING) == before
    root.sh("apt-mark unhold app")
    assert undo(root_minion)["refused"] == {}
    assert root_minion.call("pkg.list_pkgs") == {"dpkg": "1", "app": "1", "mended": "1"}


@pytest.mark.release_only
def test_data_of_another_time_is_not_purged(root, root_minion):
    scripts = "postinst='mkdir -p /var/lib/{0}; touch /var/lib/{0}/made' postrm='[ $1 != purge ] || rm -r /var/lib/{0}'"
    build(root, "\n".join(f"{name} 1 {scripts.format(name)}" for name in ("earlier", "later", "unused")))
    root.write("/var/lib/earlier/data", "x")
    root_minion.call("pkg.install", "earlier,later,unused", "refresh=True")
    root.write("/var/lib/later/data", "x")
    assert undo(root_minion)["refused"] == {}
    assert root.sh(LISTING).splitlines()[:3] == ["dpkg ii  1", "earlier rc  1", "later rc  1"]
    assert root.sh("cat /var/lib/earlier/data /var/lib/later/data; ! test -e /var/lib/unused") == "xx"


@pytest.mark.release_only
def test_the_earlier_script_may_fail_on_a_file_of_the_later_version(root, root_minion):
    check = "postinst='! test -e /etc/app.d/bad'"
    build(root, f"app 1 {check}\napp 2 /etc/app.d/bad=x {check}")
    install(root, "app=1")
    before = root.sh(LISTING)
    assert root_minion.apply("app: pkg.latest")["app"]["result"] is False
    assert undo(root_minion)["refused"] == {}
    assert root.sh(LISTING) == before


@pytest.mark.release_only
def test_a_file_from_sources_comes_back_after_it_was_replaced(root, root_minion):
    build(root, "vendor 1\nvendor 2")
    root.sh(": >/etc/apt/sources.list")
    for version in "12":
        root.sh(f"mv /srv/repo/vendor_{version}_all.deb /srv/vendor.deb")
        assert root_minion.apply("vendor: {pkg.installed: [sources: [vendor: /srv/vendor.deb]]}")["vendor"]["result"]
    assert undo(root_minion)["refused"] == {}
    assert root_minion.call("pkg.version", "vendor") == "1"


@pytest.mark.release_only
@pytest.mark.parametrize("script", ["preinst", "postinst"])
def test_a_job_that_was_killed_within_dpkg_is_undone(root, root_minion, script):
    # The script ends its own ancestors, up to pinch.
    kill = 'p=$PPID; all=; while all="$p $all"; ! grep -q pinch /proc/$p/comm; do p=$(($(ps -o ppid= $p))); done'
    build(root, f"app 1\napp 2 Depends=new {script}='{kill}; kill -9 $all'\nnew 1")
    install(root, "app=1")
    before = root.sh(LISTING)
    assert root_minion.run("pkg.install", "app").code != 0
    assert root.sh("ls /var/lib/dpkg/updates")
    assert undo(root_minion)["refused"] == {}
    assert root.sh(LISTING) == before


@pytest.mark.release_only
def test_dnf_takes_an_upgrade_and_its_dependencies_back(root, root_minion):
    build(root, "app 1 Requires=old\napp 2 Requires=new Conflicts=old\nold 1\nnew 1", "rpm")
    root_minion.configure(grains={"os_family": "RedHat"})
    root.sh("dnf -qy install app-1")
    facts = "dnf -q repoquery --installed --qf '%{name} %{evr} %{reason}'"
    before = root.sh(facts)
    assert root_minion.call("pkg.install", "app", "version=2").keys() == {"app", "old", "new"}
    assert undo(root_minion)["refused"] == {}
    assert root.sh(facts) == before


@pytest.mark.release_only
def test_a_service_runs_again_with_its_edited_configuration(systemd_root, systemd_minion):
    root = systemd_root
    unit = "[Service]\\nExecStartPre=cp /etc/web.conf /run/served\\nExecStart=sleep 600\\n"
    root.sh(f"""
        mkdir -p /srv/web/DEBIAN /srv/web/etc /srv/web/lib/systemd/system; cd /srv/web
        printf '{unit}[Install]\\nWantedBy=multi-user.target\\n' >lib/systemd/system/web.service
        printf 'Package: web\\nVersion: 1\\nArchitecture: all\\nMaintainer: t\\nDescription: t\\n' >DEBIAN/control
        echo shipped >etc/web.conf; echo /etc/web.conf >DEBIAN/conffiles
        printf '#!/bin/sh\\nsystemctl daemon-reload; systemctl enable --now web\\n' >DEBIAN/postinst
        printf '#!/bin/sh\\nsystemctl disable --now web\\n' >DEBIAN/prerm; chmod 755 DEBIAN/p*
        dpkg-deb -Znone --build . /var/cache/apt/archives/web_1_all.deb; dpkg -i /var/cache/apt/archives/web_1_all.deb
        echo edited >/etc/web.conf; systemctl disable web; systemctl restart web
    """)
    minion = systemd_minion
    assert minion.apply("web: pkg.purged")["web"]["result"] is True
    assert undo(minion)["refused"] == {}
    assert (
        root.sh("cat /run/served; systemctl is-active web; ! systemctl is-enabled web") == "edited\nactive\ndisabled\n"
    )
