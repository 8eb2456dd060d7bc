append-and-prepend:
  sls: |
    passthrough:
      file.append:
        - name: /scratch/101.conf
        - text:
          - "lxc.cgroup2.devices.allow: c 166:* rwm"
          - "lxc.mount.entry: /dev/serial/by-id/usb-Zigbee_Dongle-if00 dev/ttyACM0 none bind,optional,create=file"
    other-spacing:
      file.append: [{name: /scratch/spaced}, {text: ["a b  c", "ab", "b c", "  one\n  two\n", "two\none"]}]
    exact-spacing:
      file.append: [{name: /scratch/exact}, {text: ["a b", "c.d"]}, {ignore_whitespace: false}]
    quoted-spacing:
      file.append: [{name: /scratch/quoted}, {text: ["say \"a b\" 'c'", "say \"x y\""]}]
    no-last-newline:
      file.append: [{name: /scratch/unended}, {text: 42}]
    blank-lines:
      file.append: [{name: /scratch/blank}, {text: ["", "\n", "a\n\nb"]}]
    new-file:
      file.append: [{name: /scratch/new}, {text: "café"}]
    new-folder:
      file.append: [{name: /scratch/a/b/new}, {text: x}, {makedirs: true}]
    hidden-diff:
      file.append: [{name: /scratch/secret}, {text: token}, {show_changes: false}]
    through-a-link:
      file.append: [{name: /scratch/link}, {text: more}]
    relative:
      file.append: [{name: scratch/x}, {text: x}]
    in-front:
      file.prepend: [{name: /scratch/front}, {text: [one, body, "two\nthree"]}]
    new-in-front:
      file.prepend: [{name: /scratch/new-front}, {text: one}]
    header:
      file.prepend: [{name: /scratch/header}, {text: ["#!/bin/sh", body]}, {header: true}]
  files:
    101.conf: {text: "arch: amd64\ncores: 2\nhostname: ha\nmemory: 512\n", mode: "0640"}
    spaced: "  a   b\tc  \none\n\ntwo\n"
    exact: "a  b\ncxd\n"
    quoted: "say \"a  b\" 'c'\nsay \"x  y\"\n"
    unended: "first"
    blank: "text\n"
    secret: "a\n"
    target: "a\n"
    link: {link: target}
    front: "body\n"
    header: "body\n"

line-functions:
  files: {a: "one", b: "hello world\nsecond\n"}
  calls:
    - file.append /scratch/a two 3
    - file.append /scratch/a args='["k=v"]'
    - file.prepend /scratch/a zero
    - file.write /scratch/c x y
    - file.search /scratch/b '^sec\w+$'
    - file.search /scratch/b HELLO flags=IGNORECASE
    - file.search /scratch/b absent
    - file.search /scratch/missing x ignore_if_missing=True
