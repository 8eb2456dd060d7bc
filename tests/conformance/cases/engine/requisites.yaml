.marks: &marks |
  ok: test.succeed_without_changes
  changed: test.succeed_with_changes
  failed: test.fail_without_changes

every-kind:
  runs: [dry, real]
  unforeseen: true
  states:
    marks.sls: *marks
  sls: |
    include: [marks]
    require-ok: {test.nop: [require: [test: ok]]}
    require-failed: {test.nop: [require: [ok, failed]]}
    require-chain: {test.nop: [require: [require-failed]]}
    require-any: {test.nop: [require_any: [failed, ok]]}
    require-any-none: {test.nop: [require_any: [failed]]}
    require-any-held-back: {test.nop: [require_any: [failed, onchanges-none]]}
    watch-ok: {test.nop: [watch: [ok]]}
    watch-changed: {test.nop: [watch: [ok, changed]]}
    watch-failed: {test.nop: [watch: [changed, failed]]}
    watch-own-changes: {test.succeed_with_changes: [watch: [changed]]}
    watch-any: {test.nop: [watch_any: [failed, changed]]}
    watch-held-back: {test.nop: [watch: [changed], onlyif: "false"]}
    watch-checked: {test.nop: [watch: [changed], onlyif: "true"]}
    watch-command: {cmd.wait: [name: echo reacted, watch: [test: changed]]}
    onchanges-none: {test.succeed_with_changes: [onchanges: [ok]]}
    onchanges-one: {test.succeed_with_changes: [onchanges: [ok, changed]]}
    onchanges-failed: {test.succeed_with_changes: [onchanges: [failed]]}
    onchanges-any: {test.succeed_with_changes: [onchanges_any: [failed, changed]]}
    onchanges-and-require: {test.nop: [onchanges: [ok], require: [failed]]}
    onfail-none: {test.nop: [onfail: [ok]]}
    onfail-one: {test.nop: [onfail: [ok, failed]]}
    onfail-any: {test.nop: [onfail_any: [ok, failed]]}
    onfail-all-partly: {test.nop: [onfail_all: [ok, failed]]}
    onfail-all: {test.nop: [onfail_all: [require-failed, failed]]}
    onfail-and-onchanges: {test.nop: [onfail: [ok], onchanges: [changed]]}
    require-held-back: {test.nop: [require: [onchanges-none]]}
    target-1: test.nop
    target-2: {test.nop: [name: second]}
    target-3: test.nop
    target-4: test.nop
    target-5: test.nop
    sender:
      test.succeed_with_changes:
        - require_in: [test: target-1]
        - watch_in: [test: second]
        - onchanges_in: [target-3]
        - onfail_in: {test: target-4}
        - listen_in: [test: target-5]
    listener: {test.nop: [listen: [ok, test: changed]]}
    idle-listener: {test.nop: [listen: [test: ok]]}
    lost-listener: {test.nop: [listen: [test: nowhere]]}
  ignore: [dry > target-4]

ways-to-name-a-target:
  runs: [real]
  states:
    lib/init.sls: |
      include: [.part, .empty]
      lib: test.nop
    lib/part.sls: |
      /etc/a.conf: test.nop
      part-b: {test.succeed_with_changes: [name: /etc/b.conf]}
      many: {test.nop: [names: [one, two, three]]}
    lib/empty.sls: ""
    late.sls: |
      late-1: test.nop
      late-2: test.nop
  sls: |
    by-name: {test.nop: [watch: [test: /etc/b.conf]]}
    by-glob: {test.nop: [watch: [test: /etc/*.conf]]}
    by-suffix: {test.nop: [require: [test: "*b.conf"]]}
    by-bare-glob: {test.nop: [require: ["/etc/?.conf"]]}
    by-one-of-names: {test.nop: [require: [test: two]]}
    by-all-names: {test.nop: [require: [many]]}
    by-id-key: {test.nop: [require: [id: lib]]}
    by-sls: {test.nop: [onchanges: [sls: lib]]}
    by-sls-glob: {test.nop: [require: [sls: "lib.*"]]}
    by-nothing: {test.nop: [require: [test: null]]}
    before-sls: {test.nop: [require_in: [sls: late]]}
  apply: state.apply late,main,lib

prereq:
  runs: [dry, real]
  unforeseen: true
  sls: |
    will-change: test.succeed_with_changes
    before-change: {test.succeed_with_changes: [prereq: [will-change]]}
    stays: test.nop
    before-nothing: {test.succeed_with_changes: [prereq: [stays]]}
    inverse: {test.succeed_with_changes: [prereq_in: [test: before-inverse]]}
    before-inverse: test.nop
    chain-a: {test.succeed_with_changes: [prereq: [chain-b]]}
    chain-b: {test.succeed_with_changes: [prereq: [chain-c]]}
    chain-c: test.nop
    broken: test.fail_without_changes
    before-broken: {test.nop: [prereq: [broken]]}
    guarded: {test.succeed_with_changes: [unless: "true"]}
    before-guarded: {test.nop: [prereq: [guarded]]}
    needs-more: {cmd.run: [name: echo target >> /scratch/log, require: [provides]]}
    before-more: {cmd.run: [name: echo before >> /scratch/log, prereq: [needs-more, stays]]}
    provides: {cmd.run: [name: echo provides >> /scratch/log]}
  calls: [state.show_low_sls main, state.graph small]
  states: {small.sls: "{a: {test.nop: [name: x, prereq: [b]]}, b: test.nop, c: {test.nop: [watch: [a]]}}"}
  ignore: ["* > broken > start_time", "* > broken > duration"]

failed-prereq-stops-what-follows:
  runs: [real]
  sls: |
    stop: {test.fail_without_changes: [prereq: [deploy]]}
    deploy: test.succeed_with_changes
    after: {test.nop: [require: [deploy]]}
  differences:
    - at: [real > deploy > result, real > after > result]
      reason: Salt reports the target as pending, and runs what requires it.
      pinch: false
    - at: [real > deploy > comment, real > after > comment]
      reason: The same.
      matches: One or more requisite failed
    - at: [real > deploy > *_*, real > deploy > duration, real > after > __state_ran__]
      reason: The same.
      matches: .*

pending-is-no-failure:
  runs: [dry]
  sls: |
    pending: test.succeed_with_changes
    rescue: {test.succeed_with_changes: [onfail: [pending]]}
  differences:
    - at: dry > rescue
      reason: Salt fires onfail for a state that is only pending.
      matches: .*

use:
  runs: [real]
  sls: |
    model: {test.configurable_test_state: [changes: false, comment: from the model, use_in: [test: receiver]]}
    user: {test.configurable_test_state: [use: [test: model]]}
    own-comment: {test.configurable_test_state: [comment: mine, use: [model]]}
    receiver: test.configurable_test_state

failhard:
  runs: [dry, real]
  sls: |
    first: test.succeed_with_changes
    listens: {test.nop: [listen: [first]]}
    soft: test.fail_without_changes
    hard: {test.fail_without_changes: [failhard: true]}
    never: test.nop

handled-failure:
  oracle: 3006
  runs: [real]
  sls: |
    fails: test.fail_without_changes
    handler: {test.nop: [onfail: [test: fails], onfail_stop: false]}

prereq-provides-what-its-target-needs:
  runs: [real]
  sls: |
    prepare: {cmd.run: [name: mkdir /scratch/new, prereq: [target]]}
    target: {file.managed: [name: /scratch/new/file, contents: text]}

change-that-sets-nothing-off:
  runs: [real]
  files: {spaced: "a  \n"}
  sls: |
    /scratch/spaced: {file.managed: [contents: a, ignore_whitespace: true]}
    on-changes: {test.succeed_with_changes: [onchanges: [/scratch/spaced]]}
    watching: {test.nop: [watch: [/scratch/spaced]]}

files-that-include-one-another:
  oracle: 3006
  runs: [real]
  states:
    config.sls: "{include: [service], config: test.succeed_with_changes}"
    service.sls: |
      include: [config]
      service: {test.nop: [watch: [sls: config], comment: restarted, changes: {}]}
      reload: {test.nop: [require: [sls: config, service]]}
  apply: state.apply config

cycle-only-through-includes:
  oracle: 3006
  runs: [real]
  states:
    base.sls: "{include: [extra], base: test.nop}"
    extra.sls: "extra: {test.nop: [require: [app]]}"
  sls: "{include: [base], app: {test.nop: [require: [sls: base]]}}"
