checks:
  runs: [dry, real]
  files: {present: "text\n", folder: {dir: true}}
  sls: |
    onlyif-true: {test.succeed_with_changes: [onlyif: "true"]}
    onlyif-false: {test.succeed_with_changes: [onlyif: exit 3]}
    onlyif-list: {test.succeed_with_changes: [onlyif: ["true", "false", "touch /scratch/reached"]]}
    unless-true: {test.succeed_with_changes: [unless: "true | true"]}
    unless-list: {test.succeed_with_changes: [unless: ["true", "false"]]}
    both: {test.succeed_with_changes: [onlyif: "true", unless: "true", creates: /scratch/absent]}
    creates: {test.succeed_with_changes: [creates: /scratch/present]}
    creates-all: {test.succeed_with_changes: [creates: [/scratch/present, /scratch/folder]]}
    creates-some: {test.succeed_with_changes: [creates: [/scratch/present, /scratch/absent]]}
    in-folder: {cmd.run: [name: "true", cwd: /scratch, unless: test -f present]}
    with-env: {cmd.run: [name: "true", env: [A: b], unless: test "$A" = b]}
    excluded-option: {cmd.run: [name: "true", env: [A: b], cmd_opts_exclude: env, unless: test "$A" = b]}
    missing-folder: {cmd.run: [name: "true", cwd: /scratch/absent, onlyif: "true"]}
    missing-shell: {cmd.run: [name: "true", shell: /bin/absent, onlyif: "true"]}
    function: {test.succeed_with_changes: [unless: [{fun: file.search, args: [/scratch/present, text]}]]}
    function-keywords: {test.succeed_with_changes: [onlyif: [{fun: file.search, path: /scratch/present, pattern: other}]]}
    function-part: {test.succeed_with_changes: [onlyif: {fun: cmd.run_all, cmd: "true", get_return: stdout}]}
    function-retcode: {test.succeed_with_changes: [onlyif: [{fun: cmd.run, cmd: "sh -c 'echo out; exit 1'"}]]}

check-cmd-retry-umask:
  runs: [real]
  sls: |
    passes: {test.fail_without_changes: [check_cmd: ["true", "true"]]}
    fails: {test.succeed_with_changes: [check_cmd: "false"]}
    third-time:
      cmd.run:
        - name: echo x >> /scratch/tries; test $(wc -l < /scratch/tries) = 3
        - retry: {attempts: 5, interval: 0}
    gives-up: {test.fail_without_changes: [retry: {attempts: 2, interval: 0}]}
    until-false: {test.nop: [retry: {attempts: 2, interval: 0, until: false}]}
    private: {file.append: [name: /scratch/private, text: x, umask: "077"]}
    as-user: {cmd.run: [name: id -un, runas: nobody, onlyif: test $(id -un) = nobody]}
    quiet: {cmd.run: [name: echo secret, no_log: true]}
    reloads: {test.succeed_with_changes: [reload_modules: true, reload_grains: true, reload_pillar: true, aggregate: true]}

retry-in-a-dry-run:
  runs: [dry]
  sls: |
    default: {test.nop: [retry: true]}
    own: {test.succeed_with_changes: [retry: {attempts: 3, splay: 4}]}

slots:
  runs: [real]
  sls: |
    plain: {test.show_notification: [text: "__slot__:salt:test.echo(hello)"]}
    quoted: {test.show_notification: [text: "__slot__:salt:test.echo(text='a, (b)') ~ ' c'"]}
    part: {test.show_notification: [text: "__slot__:salt:cmd.run_all('echo hi').stdout ~ /there"]}
    named: {cmd.run: [name: "__slot__:salt:test.echo('echo $A')", env: [A: "__slot__:salt:test.echo(inner)"]]}
    checked: {test.succeed_with_changes: [onlyif: [{fun: test.echo, args: ["__slot__:salt:cmd.run(true)"]}]]}

test-states:
  runs: [dry, real]
  unforeseen: true
  pillar: "{flag: true, count: 3, word: text, items: [1], map: {key: 1}}"
  sls: |
    a: {test.succeed_without_changes: [comment: Own words]}
    b: {test.fail_with_changes: [comment: Own words]}
    c: {test.configurable_test_state: [changes: false, result: false, warnings: Mind]}
    d: {test.configurable_test_state: [result: false, comment: Words, allow_test_mode_failure: true]}
    e: {test.check_pillar: [present: "map:key", string: word, listing: items, dictionary: map, verbose: true]}
    f: {test.check_pillar: [present: nothing, listing: word]}
    g: {test.check_pillar: [boolean: flag, integer: count]}
  differences:
    - at: "* > g"
      reason: Salt checks the type of the masked value, which is always text.
      matches: "'result': True"
