.tree: &tree
  top.sls: |
    base:
      '*': [web, 'db.*']
      other: [absent]
  web/init.sls: |
    include:
      - .config
      - base: shared
      - web.site*
    extend:
      shared-id:
        test.succeed_without_changes:
          - comment: extended
          - require: [web-config]
        cmd.wait: [name: added]
      by its name:
        test: [comment: found]
    exclude:
      - id: dropped
      - sls: web.site2
    web:
      test:
        - nop
        - order: last
      cmd.wait:
        - name: "true"
        - watch: [sls: web.config]
      file.append: [name: /scratch/log, text: line, watch: [web-config], require: [shared-id]]
  web/config.sls: |
    include: [..shared]
    web-config:
      test.configurable_test_state:
        - changes: false
        - names:
          - one
          - two: [comment: own, require: [test: three]]
          - three
          - one
        - require_in: [test: early]
  web/site1.sls: "{site-1: {test.nop: [order: -1]}, dropped: test.nop}"
  web/site2.sls: "site-2: test.nop"
  shared.sls: |
    shared-id: {test.nop: [require: [early-too]]}
    named: {test.succeed_without_changes: [name: by its name]}
    early: {test.nop: [order: 1]}
    early-too: {test.nop: [order: first]}
    numbered: {test.nop: [name: 5, order: 20000]}
    unordered: {test.nop: [order: soon]}
    fraction: {test.nop: [order: 1.5]}
  db/a.sls: "db-a: test.nop"
  db/b/init.sls: "db-b: test.nop"

whole-tree:
  states: *tree
  runs: [real]
  apply: state.highstate
  calls:
    - state.show_top
    - state.show_highstate
    - state.show_lowstate
    - state.show_low_sls web
    - state.show_sls shared,db.a
    - state.show_states
    - state.show_state_usage
    - state.sls_id early web
    - state.apply web exclude=web.site1 mock=True
    - state.highstate whitelist=db.* test=True
  differences:
    - at: call 2 > exit
      reason: Salt takes the list of exclusions for a failed state.
      pinch: 0
    - at:
        - real > numbered > name
        - call 3 > return > 8 > name
        - call 4 > return > 10 > name
        - call 9 > numbered > name
      reason: Salt takes the ID in place of a name that YAML reads as a number.
      pinch: "5"
    - at: [real > numbered > key, call 9 > numbered > key]
      reason: The key holds that name.
      pinch: test_|-numbered_|-5_|-nop

mistakes:
  states:
    shape.sls: |
      colon:
        test.nop:
      no-list:
        test.nop: text
      no-function:
        test: [name: x]
      two-functions:
        test.nop: [fail_without_changes]
      missing-colon:
        test.nop: [name x]
      7: test.nop
      requisites:
        test.nop:
          - require: x
          - watch: [5, test.nop: x, test: [x]]
          - names: x
    reading.sls: |
      include: [other, absent, ...far, nowhere: x]
      colon: test.nop
      twice: {test.nop: [], test.fail_without_changes: []}
    scalar.sls: "scalar: 5"
    extension.sls: "extend: {other: 1}"
    other.sls: "colon: test.nop"
    targets.sls: |
      a: {test.nop: [require: [file: a]]}
      b: {test.nop: [name: bee, watch: [sls: absent]]}
      c: {test.nop: [onchanges: [test: 5]]}
      d: {test.nop: [require: [test: "x*"]]}
    inverse.sls: "a: {test.nop: [require_in: [file: nowhere]]}"
    cycle.sls: |
      outside: {test.nop: [require: [b]]}
      a: {test.nop: [require: [c]]}
      b: {test.nop: [name: bee, watch: [a]]}
      c: {test.nop: [onchanges: [b]]}
    empty.sls: ""
  calls:
    - state.apply shape
    - state.apply reading,gone,scalar,extension
    - state.apply targets
    - state.apply inverse
    - state.apply cycle
    - state.apply empty
    - state.apply

environments:
  config:
    file_roots: {base: [/srv/salt], dev: [/scratch/dev], prod: [/scratch/prod]}
  states:
    top.sls: |
      base: {'*': [common, prod: extra]}
      dev: {'test-*': [app]}
    common.sls: "{include: [dev: lib], common: test.nop}"
  files:
    dev/top.sls: "{dev: {'*': [ignored]}, prod: {'*': [ignored]}}"
    dev/app.sls: "app: test.nop"
    dev/lib.sls: "lib: test.nop"
    prod/top.sls: "prod: {'*': [live]}"
    prod/live.sls: "live: test.nop"
    prod/extra.sls: "extra: test.nop"
  calls:
    - state.show_lowstate
    - state.apply saltenv=prod
    - state.apply app saltenv=dev

merge-all:
  config:
    file_roots: &two-roots {base: [/srv/salt], dev: [/scratch/dev], bare: [/scratch/bare]}
    top_file_merging_strategy: merge_all
  states: &base-top
    top.sls: "{include: [more], base: {'*': [a]}, dev: {'*': [b]}, bare: {'*': [e]}}"
    more.sls: "base: {'test*': [f]}"
  files: &dev-top
    dev/top.sls: "{base: {'*': [c, a]}, dev: {'*': [d]}}"
  calls: [state.show_top]

same:
  config: {file_roots: *two-roots, top_file_merging_strategy: same}
  states: *base-top
  files: *dev-top
  calls: [state.show_top]

other-ways-in:
  files: {lone.sls: "lone: test.succeed_with_changes"}
  calls:
    - state.single test.succeed_with_changes name=x comment=words
    - state.single cmd.run 'touch /scratch/no' test=True
    - state.single nodot x
    - state.single nothing.here x
    - "state.high '{a: {test: [nop]}}'"
    - state.template /scratch/lone
