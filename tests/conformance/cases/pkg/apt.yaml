.apt: &apt
  inspect: dpkg-query -W -f '${Package} ${Architecture} ${Version} ${Status}\n'

installed:
  setup: |
    python3 -I "$PINCH_SOURCE/tests/support/packages.py" deb <<END
    plain 1.0 Depends=needed Recommends=extra
    needed 0.1
    extra 1
    pinned 1.0
    pinned 2.0
    ranged 1.0
    ranged 1.5
    ranged 2.0
    wild 1.2.3-1
    wild 1.3.0-1
    configured 1 /etc/configured.conf=first
    configured 2 /etc/configured.conf=second
    older 1
    older 2
    loose 1:3.0
    from-file 4
    END
    dpkg -i /srv/repo/configured_1_all.deb /srv/repo/older_2_all.deb /srv/repo/loose_3.0_all.deb
    echo mine >/etc/configured.conf
    mkdir -p /srv/salt && cp /srv/repo/from-file_4_all.deb /srv/salt/
    echo 'plain plain/answer string yes' >/srv/salt/answers
  watch: [/etc/configured.conf]
  inspect: dpkg-query -W -f '${Package} ${Version} ${Status}\n'; debconf-show plain
  sls: |
    plain:
      pkg.installed:
        - install_recommends: False
        - debconf: salt://answers
    several:
      pkg.installed:
        - pkgs:
          - dpkg
          - pinned: '1.0'
          - ranged: '<2'
          - wild: 1.2.*
          - older: 1
    configured:
      pkg.installed:
        - version: latest
    without-epoch:
      pkg.installed:
        - name: loose
        - version: '3.0'
    or-later:
      pkg.installed:
        - name: loose
        - version: '1:2.0'
        - allow_updates: True
    from-file:
      pkg.installed:
        - sources:
          - from-file: salt://from-file_4_all.deb
    nothing:
      pkg.installed:
        - pkgs: []
    both:
      pkg.installed:
        - pkgs: [plain]
        - sources: [{plain: /plain.deb}]
    unknown:
      pkg.installed: []
  unforeseen: [unknown]

latest-removed-and-held:
  <<: *apt
  setup: |
    python3 -I "$PINCH_SOURCE/tests/support/packages.py" deb <<END
    stale 1
    stale 2
    fresh 1
    new 1
    gone 1 /etc/gone.conf=text
    wiped 1 /etc/wiped.conf=text
    leftover 1 /etc/leftover.conf=text
    kept 1
    kept 2
    freed 1
    pinned 1
    pinned 2
    rest 1
    rest 2
    glob-a 1
    END
    cd /srv/repo
    dpkg -i stale_1* fresh_1* gone_1* wiped_1* leftover_1* kept_1* freed_1* rest_1* glob-a_1*
    dpkg -r leftover
    apt-mark hold freed
  watch: [/etc/gone.conf, /etc/wiped.conf, /etc/leftover.conf]
  sls: |
    latest:
      pkg.latest:
        - pkgs: [stale, fresh, new]
    fresh:
      pkg.latest
    unknown:
      pkg.latest
    removed:
      pkg.removed:
        - pkgs: [gone, never]
    glob-*:
      pkg.removed
    other-version:
      pkg.removed:
        - name: fresh
        - version: '>1'
    purged:
      pkg.purged:
        - pkgs: [wiped, leftover]
    kept:
      pkg.held
    freed:
      pkg.unheld
    pinned:
      pkg.installed:
        - version: 1
        - hold: True
    rest:
      pkg.uptodate:
        - pkgs: [rest]
  differences:
    - at: [dry > kept > result, dry > freed > result]
      reason: Salt's dry run says that all is well, and its real run changes the hold.
      pinch: null
    - at: '* > glob-* > warnings'
      reason: Salt does not say that the wildcard has no effect.
      matches: To remove them, name glob-a

functions:
  <<: *apt
  setup: |
    python3 -I "$PINCH_SOURCE/tests/support/packages.py" deb <<END
    one 1 /etc/one.conf=text
    one 2 /etc/one.conf=text
    other 1:1.0~rc1 Depends=needed
    needed 1
    END
  states:
    calls.sls: |
      {% set answers = [
        salt.pkg.refresh_db(),
        salt.pkg.latest_version('one'), salt.pkg.latest_version('one', 'other', refresh=False),
        salt.pkg.install('one', version='1'), salt.pkg.install(pkgs=['other']),
        salt.pkg.version('one'), salt.pkg.version('o*'), salt.pkg.version('one', 'none'), salt.pkg.version('none'),
        salt.pkg.list_pkgs(), salt.pkg.list_pkgs(versions_as_list=True),
        salt.pkg.list_upgrades(refresh=False), salt.pkg.upgrade_available(name='one'), salt.pkg.list_repo_pkgs('one'),
        salt.pkg.hold('one'), salt.pkg.unhold('one'), salt.pkg.upgrade(False, True),
        salt.pkg.owner('/etc/one.conf'), salt.pkg.owner('/etc/one.conf', '/none'),
        salt.pkg.remove('one'), salt.pkg.list_pkgs(removed=True), salt.pkg.purge('one,other'), salt.pkg.remove('one'),
        salt.pkg.autoremove(list_only=True), salt.pkg.autoremove(),
        salt.pkg.version_cmp('1.0~rc1', '1.0'), salt.pkg.version_cmp('1:1', '2', ignore_epoch=True),
        salt.pkg.version_cmp(1.10, 1.1), salt.pkg.version_cmp('', '1'), salt.pkg.version_cmp('0', ''),
      ] %}
      answers: {{ answers | json }}
  calls:
    - slsutil.renderer /srv/salt/calls.sls

broken-repository:
  <<: *apt
  setup: |
    printf 'first 1\nsecond 1\n' | python3 -I "$PINCH_SOURCE/tests/support/packages.py" deb
    apt-get update
    echo 'deb file:/nowhere stable main' >>/etc/apt/sources.list
  runs: [real]
  sls: |
    first: pkg.installed
    second: pkg.installed
