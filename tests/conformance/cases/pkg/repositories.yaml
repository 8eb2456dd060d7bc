apt:
  setup: |
    python3 -I "$PINCH_SOURCE/tests/support/packages.py" deb </dev/null
    cd /etc/apt/sources.list.d
    printf '# mine\ndeb file:/old stable main\ndeb file:/gone stable main\ndeb file:/off stable main\n' >mixed.list
    echo 'deb file:/alone stable main' >alone.list
    echo 'deb file:/stale stable main' >cleaned.list
  states:
    key.asc: |
      -----BEGIN PGP PUBLIC KEY BLOCK-----

      mDMEazSaYxYJKwYBBAHaRw8BAQdAXdiQ08o1Qn13Ie2Wu6Knh3wepxjOjcliuKfp
      +M4M5Je0BXRlc3RziJAEExYIADgWIQSFxV7szP3cq4yysoZbSpkrUp4MQAUCazSa
      YwIbAwULCQgHAgYVCgkICwIEFgIDAQIeAQIXgAAKCRBbSpkrUp4MQF7ZAQC1qigb
      4ALATxKQ8H9UEQA7/1FnlTPmfmdxK4uG0qM8jgEA8Ramb6M4OVLaxRNYz995OhTz
      Fr38BZ8momOXdyrrrAc=
      =s6ki
      -----END PGP PUBLIC KEY BLOCK-----
  watch: [/etc/apt/sources.list.d, /etc/apt/keyrings/vendor.gpg, /etc/apt/keyrings/vendor.asc]
  sls: |
    new:
      pkgrepo.managed:
        - name: deb [signed-by=/etc/apt/keyrings/vendor.gpg arch=amd64] file:/new stable main contrib
        - file: /etc/apt/sources.list.d/new.list
        - humanname: New
        - key_url: salt://key.asc
        - aptkey: False
        - refresh: False
    stanza:
      pkgrepo.managed:
        - name: deb [signed-by=/etc/apt/keyrings/vendor.asc] file:/stanza stable main
        - file: /etc/apt/sources.list.d/stanza.sources
        - key_url: salt://key.asc
        - aptkey: False
        - refresh: False
    widened:
      pkgrepo.managed:
        - name: deb file:/old stable main contrib
        - refresh: False
    switched-off:
      pkgrepo.managed:
        - name: deb file:/off stable main
        - disabled: True
        - refresh: False
    cleaned:
      pkgrepo.managed:
        - name: deb file:/clean stable main
        - file: /etc/apt/sources.list.d/cleaned.list
        - clean_file: True
        - comments: [for, now]
        - refresh: False
  runs: [dry, real, second]
  calls:
    - pkg.list_repos
  differences:
    - at: [second > new > comment, second > stanza > comment, second > cleaned > comment]
      reason: Salt writes these again on every run.
      matches: already configured$

apt-absent:
  setup: |
    python3 -I "$PINCH_SOURCE/tests/support/packages.py" deb </dev/null
    cd /etc/apt/sources.list.d
    printf '# mine\ndeb file:/gone stable main\n# deb file:/off stable main\n' >mixed.list
    printf 'Enabled: no\nTypes: deb\nURIs: file:/modern\nSuites: stable old\nComponents: main\n' >modern.sources
    echo '# deb file:/alone stable main' >alone.list
  watch: [/etc/apt/sources.list.d]
  sls: |
    deb file:/gone stable main: pkgrepo.absent
    deb file:/alone stable main: pkgrepo.absent
    deb file:/modern old main: pkgrepo.absent
    deb file:/never stable main: pkgrepo.absent

yum:
  config:
    grains: {os: Rocky, os_family: RedHat, osrelease: "9.0", osmajorrelease: 9, osarch: x86_64}
    providers: {pkg: yumpkg}
  files:
    /etc/yum.repos.d/old.repo: |+
      [old]
      name=Old
      mirrorlist=file:///list
      enabled=1

    /etc/yum.repos.d/gone.repo: "[gone]\nname=Gone\nbaseurl=file:///gone\n"
  watch: [/etc/yum.repos.d]
  sls: |
    new:
      pkgrepo.managed:
        - humanname: New one
        - baseurl: file:///new/$basearch
        - gpgcheck: 1
        - gpgkey: file:///key
        - comments: [made here]
    old:
      pkgrepo.managed:
        - humanname: Old
        - baseurl: file:///old
        - enabled: False
    gone:
      pkgrepo.absent
  differences:
    - at: dry > old > changes > enabled > new
      reason: The dry run gives the setting as the real run does.
      pinch: "0"
