replace:
  sls: |
    plain:
      file.replace: [{name: /scratch/sshd}, {pattern: '^#?Port .*$'}, {repl: Port 2222}]
    groups:
      file.replace: [{name: /scratch/groups}, {pattern: '^(?P<key>\w+)=(\d+)$'}, {repl: '\g<key>: "\2"'}, {backup: false}]
    counted:
      file.replace: [{name: /scratch/counted}, {pattern: 'a+'}, {repl: a}, {count: 2}, {backup: .old}]
    flags:
      file.replace: [{name: /scratch/flags}, {pattern: 'BEGIN.*end'}, {repl: gone}, {flags: [IGNORECASE, DOTALL]}]
    appended:
      file.replace: [{name: /scratch/unended}, {pattern: '^x=.*'}, {repl: x=1}, {append_if_not_found: true}]
    prepended:
      file.replace:
        - {name: /scratch/front}
        - {pattern: '^never'}
        - {repl: unused}
        - {prepend_if_not_found: true}
        - {not_found_content: "# managed (by us)"}
    into-nothing:
      file.replace: [{name: /scratch/empty}, {pattern: '^a'}, {repl: a}, {append_if_not_found: true}]
    literal:
      file.replace: [{name: /scratch/literal}, {pattern: PATH}, {repl: 'C:\new\1'}, {backslash_literal: true}]
    number:
      file.replace: [{name: /scratch/number}, {pattern: '(?<=n=)\d+'}, {repl: 42}, {show_changes: false}]
    no-match:
      file.replace: [{name: /scratch/number}, {pattern: absent}, {repl: x}]
    tolerated:
      file.replace: [{name: /scratch/missing}, {pattern: a}, {repl: b}, {ignore_if_missing: true}]
    wide:
      file.replace: [{name: /scratch/wide}, {pattern: 'caf.'}, {repl: "thé"}, {encoding: utf-16}]
    narrow:
      file.replace: [{name: /scratch/narrow}, {pattern: 'caf.'}, {repl: "thé"}, {encoding: latin-1}]
  files:
    sshd: {text: "# Ports\n#Port 22\nPermitRootLogin no\n", mode: "0600", owner: "daemon:adm"}
    groups: "a=1\nb=two\nc=3\n"
    counted: "aa\naaa\naaaa\n"
    flags: "keep\nbegin\nmiddle\nEND\nkeep\n"
    unended: "a=1"
    front: "body\n"
    empty: ""
    literal: "PATH\n"
    number: "n=1\n"
    wide: {bytes: "\xff\xfec\0a\0f\0\xe9\0\n\0"}
    narrow: {bytes: "caf\xe9\n"}
  differences:
    - at: "* > files > sshd.bak > owner"
      reason: A backup keeps the owner of the file, as its mode does.
      pinch: "1:4"

missing-files:
  runs: [real]
  sls: |
    replace:
      file.replace: [{name: /scratch/missing}, {pattern: a}, {repl: b}]
    line:
      file.line: [{name: /scratch/missing}, {content: a}, {mode: delete}]
    block:
      file.blockreplace: [{name: /scratch/missing}]
    comment:
      file.comment: [{name: /scratch/missing}, {regex: a}]
    uncomment:
      file.uncomment: [{name: /scratch/missing}, {regex: a}]
    keyvalue:
      file.keyvalue: [{name: /scratch/missing}, {key: a}, {value: b}]
    folder:
      file.append: [{name: /scratch/no/folder}, {text: a}]
    source:
      file.append: [{name: /scratch/there}, {source: salt://missing}]
  files: {there: "a\n"}
  differences:
    - at: real > source > name
      reason: Salt reports the source in place of the state's name.
      pinch: /scratch/there
    - at: real > source > data
      reason: Salt leaks a key of its own bookkeeping.
      absent: true

functions:
  files: {a: "one\ntwo\nthree\n", b: "x\n#y\nz\n", c: "a\n# S\nold\n# E\n", d: "a\nb\n"}
  sls: |
    results:
      test.configurable_test_state:
        - changes: false
        - comment: |
            {{ [
              salt['file.replace']('/scratch/a', '^t', 'T', dry_run=True),
              salt['file.replace']('/scratch/a', 'two', '', search_only=True),
              salt['file.replace']('/scratch/a', '^t', 'T', 1, show_changes=False),
              salt['file.replace']('/scratch/a', 'absent', 'x'),
              salt['file.replace']('/scratch/missing', 'a', 'x', ignore_if_missing=True),
              salt['file.comment']('/scratch/b', '^[xz]'),
              salt['file.uncomment']('/scratch/b', 'y', backup=False),
              salt['file.comment_line']('/scratch/b', 'x', cmnt=False),
              salt['file.comment']('/scratch/b', 'absent'),
              salt['file.blockreplace']('/scratch/c', '# S', '# E', 'new\n'),
              salt['file.blockreplace']('/scratch/c', '# S', '# E', 'new\n'),
              salt['file.line']('/scratch/d', 'top', mode='insert', location='start'),
              salt['file.line']('/scratch/d', 'top', mode='insert', location='start'),
              salt['file.line']('/scratch/d', match='absent', mode='delete'),
              salt['file.line']('/scratch/missing', 'a', mode='delete', quiet=True),
            ] | json }}
  runs: [real]
