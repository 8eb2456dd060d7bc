pip-and-virtualenv:
  soak: true
  env: {PIP_NO_INDEX: "1", PIP_FIND_LINKS: /srv/wheels}
  setup: |
    mkdir /srv/wheels && cd /srv/wheels
    for package in plain-1.0 pinned-1.0 pinned-2.0 gone-1.0 listed-1.0 stale-1.0 stale-2.0; do
        mkdir $package.dist-info
        printf 'Metadata-Version: 2.1\nName: %s\nVersion: %s\n' ${package%-*} ${package#*-} >$package.dist-info/METADATA
        printf 'Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n' >$package.dist-info/WHEEL
        touch $package.dist-info/RECORD
        python3 -m zipfile -c $package-py3-none-any.whl $package.dist-info
    done
    python3 -m venv /srv/env
    /srv/env/bin/pip -q install gone stale==1.0
  states:
    requirements.txt: "listed\n"
  inspect: find /srv/env /srv/new -name '*.dist-info' 2>/dev/null | sort
  sls: |
    /srv/new:
      virtualenv.managed:
        - venv_bin: /usr/bin/python3
        - pip_pkgs: [plain]
        - requirements: salt://requirements.txt
    pinned >=1, <2:
      pip.installed:
        - bin_env: /srv/env
    several:
      pip.installed:
        - pkgs: [plain, stale==1.0]
        - bin_env: /srv/env
    gone:
      pip.removed:
        - bin_env: /srv/env
  runs: [dry, real, second]
  calls:
    - state.single pip.installed stale bin_env=/srv/env upgrade=True
    - pip.list bin_env=/srv/env
    - pip.list_upgrades bin_env=/srv/env
    - pip.is_installed Plain bin_env=/srv/env
    - state.single pip.uptodate all bin_env=/srv/env test=True
    - state.single pip.uptodate all bin_env=/srv/env
    - state.single pip.uptodate all bin_env=/srv/env
  differences:
    - at: call 1 > stale > changes
      reason: Salt upgrades the package and reports no change.
      pinch: {stale==2.0: Installed}
