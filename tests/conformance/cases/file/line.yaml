line:
  sls: |
    ensure-after:
      file.line: [{name: /scratch/a}, {content: new}, {mode: ensure}, {after: '^one$'}]
    ensure-before:
      file.line: [{name: /scratch/b}, {content: new}, {mode: Ensure}, {before: one}]
    ensure-between:
      file.line: [{name: /scratch/c}, {content: new}, {mode: ensure}, {after: one}, {before: two}]
    ensure-in-place-of:
      file.line: [{name: /scratch/d}, {content: new}, {mode: ensure}, {after: one}, {before: three}]
    insert-after-last:
      file.line: [{name: /scratch/unended}, {content: new}, {mode: insert}, {after: two}]
    insert-before:
      file.line: [{name: /scratch/e}, {content: "new\n"}, {mode: insert}, {before: three}, {show_changes: false}]
    replace:
      file.line: [{name: /scratch/indented}, {content: port = 2}, {mode: replace}, {match: 'port ='}]
    replace-flush:
      file.line: [{name: /scratch/flush}, {content: port = 2}, {mode: replace}, {match: port}, {indent: false}]
    replace-literal:
      file.line: [{name: /scratch/literal}, {content: plain}, {mode: replace}, {match: 'a+b (c)'}]
    delete:
      file.line: [{name: /scratch/twice}, {content: two}, {mode: delete}]
    delete-nothing:
      file.line: [{name: /scratch/empty}, {match: two}, {mode: delete}]
    no-mode:
      file.line: [{name: /scratch/empty}, {content: a}]
    no-content:
      file.line: [{name: /scratch/empty}, {mode: insert}]
  files:
    a: &three "one\ntwo\nthree\n"
    b: *three
    c: *three
    d: *three
    e: *three
    unended: "one\ntwo"
    indented: "server {\n\t port = 1\n}\n"
    flush: "  port = 1\n"
    literal: "a+b (c)\n"
    twice: "one\ntwo\nthree\ntwo\n"
    empty: ""

blockreplace:
  sls: |
    replaced:
      file.blockreplace: [{name: /scratch/a}, {marker_start: "# START"}, {marker_end: "# END"}, {content: "x\ny"}]
    appended:
      file.blockreplace: [{name: /scratch/unended}, {content: "x\n"}, {append_if_not_found: true}, {backup: false}]
    prepended:
      file.blockreplace: [{name: /scratch/b}, {prepend_if_not_found: true}, {show_changes: false}]
    blank-line:
      file.blockreplace: [{name: /scratch/c}, {content: "x\n"}, {append_newline: true}, {insert_after_match: ^one}]
    joined:
      file.blockreplace: [{name: /scratch/d}, {content: x}, {append_newline: false}, {insert_before_match: two$}]
    from-sources:
      file.blockreplace:
        - {name: /scratch/e}
        - {sources: [salt://first, salt://second]}
        - {defaults: {who: all, what: hello}}
        - {context: {who: you}}
        - {append_if_not_found: true}
    no-markers:
      file.blockreplace: [{name: /scratch/f}, {content: x}]
    unterminated:
      file.blockreplace: [{name: /scratch/open}, {content: x}]
    gathered:
      file.blockreplace: [{name: /scratch/g}, {content: own}, {append_if_not_found: true}]
    one:
      file.accumulated: [{filename: /scratch/g}, {text: [a, b]}, {require_in: [{file: gathered}]}]
    again:
      file.accumulated: [{name: one}, {filename: /scratch/g}, {text: a}, {require_in: [{file: gathered}]}]
    two:
      file.accumulated: [{filename: /scratch/g}, {text: c}, {watch_in: [{file: gathered}]}]
    orphan:
      file.accumulated: [{filename: /scratch/g}, {text: lost}]
    appended-from-source:
      file.append: [{name: /scratch/h}, {source: salt://second}]
  states:
    first: "{{ what }} {{ who }}\n"
    second: "on {{ grains.id }}\nlast\n"
  files:
    a: "top\n  # START here\nold\n  # END there\nmiddle\n# START\n# END\n"
    unended: one
    b: &two "one\ntwo\n"
    c: *two
    d: *two
    e: *two
    f: *two
    g: *two
    h: *two
    open: "#-- start managed zone --\nold\n"
  differences:
    - at: [real > files > a > content, second > files > a > content]
      reason: Salt drops the indentation of the end marker.
      pinch: "top\n  # START here\nx\ny\n  # END there\nmiddle\n# START\nx\ny\n# END\n"
    - at: [dry > replaced > changes > diff, real > replaced > changes > diff]
      reason: So that line is no part of the change.
      matches: '\n-old\n\+x\n\+y\n   # END there\n'

comment:
  sls: |
    comment:
      file.comment: [{name: /scratch/a}, {regex: ^bind}]
    other-mark:
      file.comment: [{name: /scratch/b}, {regex: '^ext=\w+$'}, {char: ";"}, {backup: false}]
    already:
      file.comment: [{name: /scratch/a}, {regex: ^port}]
    absent:
      file.comment: [{name: /scratch/a}, {regex: ^nothing$}]
    tolerated:
      file.comment: [{name: /scratch/a}, {regex: nothing}, {ignore_missing: true}]
    uncomment:
      file.uncomment: [{name: /scratch/c}, {regex: '^en_\w+'}]
    spaced-mark:
      file.uncomment: [{name: /scratch/d}, {regex: de_DE}, {char: "# "}]
    active:
      file.uncomment: [{name: /scratch/a}, {regex: ^user}]
    not-there:
      file.uncomment: [{name: /scratch/a}, {regex: ^nothing}]
  files:
    a: "bind 1\n#port 2\nuser x\nbind 3"
    b: "ext=gd\nother=a b\n"
    c: &locales "# de_DE\n# en_GB\n#en_US\n"
    d: *locales

keyvalue:
  sls: |
    one:
      file.keyvalue: [{name: /scratch/a}, {key: b}, {value: 5}]
    several:
      file.keyvalue:
        - {name: /scratch/sshd}
        - {key_values: {permitrootlogin: "no", Port: 22, UseDNS: "NO", New: "x y"}}
        - {separator: " "}
        - {uncomment: "# "}
        - {key_ignore_case: true}
        - {value_ignore_case: true}
        - {append_if_not_found: true}
    in-front:
      file.keyvalue: [{name: /scratch/b}, {key_values: {x: "1", y: "2"}}, {prepend_if_not_found: true}]
    all:
      file.keyvalue: [{name: /scratch/c}, {key: b}, {value: x}, {count: -1}, {show_changes: false}]
    none:
      file.keyvalue: [{name: /scratch/d}, {key: b}, {value: x}, {count: 0}]
    pruned:
      file.keyvalue: [{name: /scratch/e}, {key: b}, {value: x}, {prune: true}]
    created:
      file.keyvalue: [{name: /scratch/new}, {key: a}, {value: b}, {create_if_missing: true}]
    tolerated:
      file.keyvalue: [{name: /scratch/missing}, {key: a}, {value: b}, {ignore_if_missing: true}]
    nothing-given:
      file.keyvalue: [{name: /scratch/a}, {key: a}]
  files:
    a: &pairs "a=1\nb=2\nbb=3\nb=4\nc=5\n"
    b: *pairs
    c: *pairs
    d: *pairs
    e: *pairs
    sshd: "#PermitRootLogin yes\nPermitRootLogin yes\n  Port 22\nUseDNS no\n#UseDNS yes\n"
  unforeseen: [all]
  differences:
    - at: [real > files > sshd > content, second > files > sshd > content]
      reason: Salt drops the indentation of a line whose value is right.
      pinch: "PermitRootLogin no\n  Port 22\nUseDNS no\n#UseDNS yes\nNew x y\n"
    - at: [dry > several > changes > diff, real > several > changes > diff]
      reason: So that line is no part of the change.
      matches: '- PermitRootLogin yes\n- <EOF>'
    - at: [dry > several > comment, real > several > comment]
      reason: Nor is it counted.
      matches: '3 lines modified|Changed 3,'
