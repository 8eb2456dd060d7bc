run:
  runs: [dry, real]
  setup: |
    chmod o+x "$HOME"  # Salt runs its own Python as the user
    useradd -m -G adm -s /bin/bash alice
    echo 'echo welcome; export FROM_PROFILE=yes; PATH=$HOME/tools:$PATH' >> /home/alice/.profile
    mkdir -p /jail/bin /jail/proc /jail/etc
    cp --parents /bin/bash $(ldd /bin/bash | grep -o '/[^ ]*') /jail
    echo inmate:x:4321:4321::/:/bin/bash >/jail/etc/passwd
  files:
    bin/hello: {text: "#!/bin/sh\necho hello\n", mode: "0755"}
  sls: |
    streams: {cmd.run: [name: "printf ' out \\n\\n'; echo err >&2"]}
    fails: {cmd.run: [name: "echo no; exit 3"]}
    signal: {cmd.run: [name: "kill -9 $$"]}
    missing: {cmd.run: [name: no-such-program]}
    home: {cmd.run: [name: pwd]}
    cwd: {cmd.run: [name: pwd, cwd: /scratch]}
    bad-cwd: {cmd.run: [name: pwd, cwd: /nowhere]}
    relative-cwd: {cmd.run: [name: pwd, cwd: .]}
    env-list: {cmd.run: [name: 'echo "$A|$B|$C|$D"', env: [A: one, B: 2, C: true, D: null]]}
    env-map: {cmd.run: [name: 'echo "$A $LC_TIME $LANGUAGE"', env: {A: "x y", LC_TIME: POSIX}]}
    bad-env: {cmd.run: [name: "true", env: A=b]}
    path: {cmd.run: [name: hello, prepend_path: /scratch/bin]}
    shell: {cmd.run: [name: 'echo ${BASH_VERSION:+bash}', shell: /bin/bash]}
    bad-shell: {cmd.run: [name: "true", shell: /bin/nosh]}
    stdin: {cmd.run: [name: cat, stdin: 'one\ntwo']}
    umask: {cmd.run: [name: "umask; touch /scratch/private", umask: "077"]}
    runas: {cmd.run: [name: 'id; pwd; echo $HOME $USER $LOGNAME $FROM_PROFILE $PATH', runas: alice]}
    no-login: {cmd.run: [name: 'echo $SHELL', runas: nobody]}
    not-given: {cmd.run: [name: 'id -u; pwd', runas: false, group: false, cwd: false, shell: false, template: false]}
    empty: {cmd.run: [name: 'id -u; pwd', runas: "", cwd: "", prepend_path: "", root: ""]}
    jailed: {cmd.run: [name: 'test -e /proc/self && echo /* $UID', root: /jail, onlyif: test -d /jail]}
    jailed-user: {cmd.run: [name: 'echo $UID', root: /jail, runas: inmate]}
    bad-user: {cmd.run: [name: id, runas: nobody-here]}
    codes: {cmd.run: [name: exit 3, success_retcodes: [2, 3]]}
    one-code: {cmd.run: [name: exit 3, success_retcodes: 3]}
    good-words: {cmd.run: [name: "echo already there; exit 1", success_stdout: [already]]}
    good-errors: {cmd.run: [name: "echo exists >&2; exit 1", success_stderr: exists]}
    hidden: {cmd.run: [name: echo secret, hide_output: true, output_loglevel: quiet]}
    timeout: {cmd.run: [name: exec sleep 30, timeout: 0.1]}
    ignored-timeout: {cmd.run: [name: exec sleep 30, timeout: 0.1, ignore_timeout: true]}
    background: {cmd.run: [name: "true", bg: true]}
    bytes: {cmd.run: [name: "printf 'caf\\351 \\303\\251'"]}
    encoded: {cmd.run: [name: "printf 'caf\\351'", output_encoding: latin-1]}
    waits: {cmd.wait: [name: echo never]}
    woken: {cmd.wait: [name: echo woken, watch: [cmd: streams]]}
    watched: {cmd.watch: [name: echo watched, cwd: /scratch, watch: [cmd: streams]]}
  unforeseen: true
  differences:
    - at: real > jailed-user > changes > *
      reason: Salt looks for the user on the host.
      matches: "4321|0|^$|<varies>"
    - {at: real > jailed-user > result, reason: The same., pinch: true}
    - {at: real > jailed-user > comment, reason: The same., pinch: Command "echo $UID" run}

stateful:
  runs: [dry, real]
  sls: |
    pairs: {cmd.run: [name: "echo work; echo \"changed=yes comment='it moved' extra=1\"", stateful: true]}
    unchanged: {cmd.run: [name: "echo; echo changed=no comment=fine", stateful: true]}
    json: {cmd.run: [name: "echo '{\"changed\": true, \"comment\": \"done\", \"n\": [1]}'", stateful: true]}
    not-an-object: {cmd.run: [name: "echo '[1]'", stateful: true]}
    garbage: {cmd.run: [name: echo just words, stateful: true]}
    silent: {cmd.run: [name: "echo note >&2", stateful: true]}
    failing: {cmd.run: [name: "echo; echo changed=yes comment=broke; exit 2", stateful: true]}
    tested: {cmd.run: [name: "echo; echo changed=yes", stateful: [test_name: "echo; echo changed=yes comment=would"]]}
    tested-ok: {cmd.run: [name: "echo changed=no", stateful: [test_name: "echo changed=no"]]}
  unforeseen: true

scripts:
  runs: [dry, real]
  setup: useradd -m alice
  states:
    args.sh: "#!/bin/sh\nfor word; do echo \"<$word>\"; done; pwd; id -un\n"
    bare.sh: "echo no interpreter line\n"
    template.sh: "#!/bin/sh\necho {{ a }} {{ b }} {{ grains.id }}\n"
    report.sh: "#!/bin/sh\necho; echo changed=yes comment=scripted\n"
  files:
    local.sh: "#!/bin/sh\nexit 4\n"
  sls: |
    by-name: {cmd.script: [name: "salt://args.sh"]}
    with-args: {cmd.script: [source: "salt://args.sh", args: "one 'two words' $HOME", cwd: /scratch]}
    args-in-name: {cmd.script: [name: "args.sh a b", source: "salt://args.sh"]}
    as-user: {cmd.script: [name: "salt://args.sh", runas: alice]}
    bare: {cmd.script: [name: "salt://bare.sh"]}
    local: {cmd.script: [name: /scratch/local.sh]}
    absent: {cmd.script: [name: "salt://absent.sh"]}
    rendered: {cmd.script: [name: "salt://template.sh", template: jinja, defaults: {a: 1, b: 2}, context: {b: 3}]}
    reports: {cmd.script: [name: "salt://report.sh", stateful: true]}
    waits: {cmd.wait_script: [name: "salt://args.sh"]}
    woken: {cmd.wait_script: [name: "salt://args.sh", watch: [cmd: by-name]]}
  unforeseen: true

functions:
  states:
    args.sh: "#!/bin/sh\necho \"$@\"; exit 2\n"
  runs: [dry]
  sls: |
    {% set both = "sh -c 'echo out; echo err >&2; exit 3'" %}
    {% set all = salt['cmd.run_all'](both) %}
    {% set script = salt['cmd.script']('salt://args.sh', 'a b') %}
    answers:
      test.configurable_test_state:
        - changes: false
        - comment: {{ [
            salt['cmd.run']('echo a | tr a b'), salt['cmd.shell']('echo a | tr a b'),
            salt['cmd.run']('echo a | tr a b', python_shell=True), salt['cmd.run'](['echo', 'a  b']),
            salt['cmd.run']('echo "a\\"b" \'c\\d\' e\\ f ""'), salt['cmd.run']('echo a', rstrip=False),
            salt['cmd.run'](both), salt['cmd.run_stdout'](both), salt['cmd.run_stderr'](both),
            salt['cmd.retcode'](both), all.stdout, all.stderr, all.retcode, all.keys() | sort,
            salt['cmd.run_all'](both, redirect_stderr=True).stdout,
            salt['cmd.run']('/usr/bin/env', clean_env=True, env={'A': 'b'}, reset_system_locale=False),
            salt['cmd.run']('cat', stdin='a\\nb', stdin_raw_newlines=True),
            salt['cmd.run']('echo {' ~ '{ grains.id }}', template='jinja'),
            salt['cmd.run_bg']('true').keys() | list, script.stdout, script.retcode,
            salt['cmd.script']('salt://absent.sh') | dictsort, salt['cmd.script_retcode']('salt://args.sh'),
            salt['cmd.exec_code']('sh', 'echo $# $1', args='a b'), salt['cmd.exec_code']('sh', 'pwd', '/etc'),
            salt['cmd.exec_code_all']('sh', 'exit $#', args=['a', 'b']).retcode,
            salt['cmd.which']('env'), salt['cmd.which']('no-such'), salt['cmd.which_bin'](['no-such', 'env']),
            salt['cmd.has_exec']('sh'), salt['cmd.has_exec']('no-such'),
          ] | json | json }}
  calls:
    - cmd.run 'echo a | tr a b'
    - cmd.run_all 'echo out; exit 3'
    - --retcode-passthrough cmd.retcode 'exit 3'
    - cmd.run 'exit 3' ignore_retcode=True
