repository-functions:
  setup: |
    echo 'hello 1.2' | python3 -I "$PINCH_SOURCE/tests/support/packages.py" deb
    printf 'deb file:/old stable main\ndeb file:/gone stable main\n' >/etc/apt/sources.list.d/own.list
  watch: [/etc/apt/sources.list.d]
  states:
    calls.sls: |
      {% set old = salt.pkg.get_repo('deb file:/old stable main') %}
      {% do salt.pkg.mod_repo('deb file:/new stable main', file='/etc/apt/sources.list.d/own.list', refresh=False) %}
      answers: {{ [
        old.uri, old.dist, old.comps, old.file, old.disabled, salt.pkg.get_repo('deb file:/none stable main'),
        salt.pkg.get_repo('deb file:/new stable main').uri,
      ] | json }}
  calls:
    - slsutil.renderer /srv/salt/calls.sls
    - {shell: "echo 'deb [trusted=yes] file:/srv/repo ./' >/etc/apt/sources.list; sed -i '/gone/!d' /etc/apt/sources.list.d/own.list"}
    - pkg.del_repo 'deb file:/gone stable main'
    - pkg.available_version hello
  differences:
    - at: call 3 > return
      reason: Salt also names the file.
      pinch: Repo 'deb file:/gone stable main' has been removed
