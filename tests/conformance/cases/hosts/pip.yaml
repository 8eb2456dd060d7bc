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
  states:
    requirements.txt: "listed\n"
  inspect: ls /srv/env/lib/*/site-packages 2>/dev/null | grep dist-info || true
  runs: [dry, real, second]
  sls: |
    /srv/env:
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
  calls:
    - state.single pip.installed gone bin_env=/srv/env test=True
    - state.single pip.installed stale bin_env=/srv/env upgrade=True
    - state.single pip.removed plain bin_env=/srv/env
    - pip.list bin_env=/srv/env
    - pip.list_upgrades bin_env=/srv/env
    - pip.is_installed Listed bin_env=/srv/env
    - state.single pip.uptodate all bin_env=/srv/env test=True
    - state.single pip.uptodate all bin_env=/srv/env
    - state.single pip.uptodate all bin_env=/srv/env
  differences:
    - at: call 2 > stale > changes
      reason: Salt upgrades the package and reports no change.
      pinch: {stale==2.0: Installed}
