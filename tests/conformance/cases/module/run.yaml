both-styles:
  runs: [dry, real]
  unforeseen: true
  files: {lxc.conf: "arch: amd64\n"}
  sls: |
    changed: test.succeed_with_changes
    test.ping: module.run
    old: {module.run: [name: test.echo, text: words]}
    old-rest: {module.run: [name: test.arg, args: [1, two], kwargs: {key: value}]}
    old-false: {module.run: [name: file.search, path: /scratch/lxc.conf, pattern: absent]}
    old-retcode: {module.run: [name: cmd.run_all, cmd: "false"]}
    old-lacking: {module.run: [name: test.echo]}
    old-unknown: {module.run: [name: nothing.here]}
    old-waits: {module.wait: [name: test.echo, text: reacted, watch: [changed]]}
    old-idle: {module.wait: [name: test.ping]}
    file.append:
      module.run:
        - path: /scratch/lxc.conf
        - args: [one line]
        - unless: [{fun: file.search, args: [/scratch/lxc.conf, one line]}]
    new:
      module.run:
        - test.ping:
        - test.echo: [first]
        - test.echo:again: [text: second]
        - test.arg: [1, key: value]
    new-false: {module.run: [file.search: [/scratch/lxc.conf, absent], test.ping: []]}
    new-retcode: {module.run: [cmd.run_all: ["false"]]}
    new-unknown: {module.run: [nothing.here: []]}
    new-waits: {module.wait: [test.echo: [reacted], watch: [changed]]}
  differences:
    - at: "* > new-waits > name"
      reason: Salt lists its own bookkeeping among the functions.
      pinch: [test.echo]
    - at: [dry > new > comment, dry > new-false > comment]
      reason: Salt writes the plural as "FunctionTrue".
      matches: ^Functions .* to be executed
