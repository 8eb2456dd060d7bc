.dnf: &dnf
  config:
    grains: {os: Rocky, os_family: RedHat, osrelease: "9.0", osmajorrelease: 9, osarch: x86_64}
    providers: {pkg: yumpkg}
  inspect: rpm -qa --qf '%{NAME} %{EVR}\n' | sort

states:
  <<: *dnf
  setup: |
    python3 -I "$PINCH_SOURCE/tests/support/packages.py" rpm <<END
    plain 1.0 Requires=needed
    needed 0.1
    pinned 1.0
    pinned 2.0
    ranged 1.5
    ranged 2.0
    epoch 2:1.0
    stale 1
    stale 2
    gone 1
    END
    rpm -i /srv/repo/noarch/stale-1-1.noarch.rpm /srv/repo/noarch/gone-1-1.noarch.rpm
  sls: |
    several:
      pkg.installed:
        - pkgs: [plain, pinned: 1.0-1, ranged: '<2', epoch: '2:1.0-1']
    stale:
      pkg.latest
    gone:
      pkg.removed
    held:
      pkg.held:
        - name: pinned
  runs: [dry, real, second]
  calls:
    - pkg.list_pkgs
    - pkg.list_upgrades
    - pkg.upgrade
