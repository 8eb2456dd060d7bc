formats:
  config:
    data: &data
      text: "two\nlines é\n"
      list: [1, 2.5, null, true, [a, []], {k: v, e: {}}, "x\ny", ""]
      "10": "0644"
      long: [a quite long sentence that goes on and on for more than the eighty columns of a line, "yes", "a: b"]
  calls:
    - {call: config.get data, out: nested}
    - {call: --force-color config.get data, out: default}
    - {call: config.get data, out: yaml}
    - {call: --out-indent=-1 config.get data, out: yaml}
    - {call: --out=json config.get data, out: default}
    - {call: --out=json --out-indent=-1 config.get data, out: default}
    - {call: config.get data:text, out: txt}
    - {call: config.get data, out: pprint}
    - {call: config.get data:list, out: raw}

highstate:
  sls: |
    clean: {test.succeed_without_changes: [name: another name]}
    changed: {test.succeed_with_changes: []}
    failed: {test.fail_with_changes: []}
    held: {test.nop: [require: [failed]]}
    warned:
      test.configurable_test_state:
        - changes: false
        - comment: "two\nlines"
        - warnings: [A warning that is long enough to be wrapped at the eightieth column of a well-behaved terminal, Another]
  states:
    broken.sls: "a: [b]\n"
  mask: ['(?<=Total run time:) +[\d.]+ m?s']
  calls:
    - {call: state.apply main, out: default}
    - {call: --force-color state.apply main test=True, out: default}
    - {call: --state-output=terse --force-color state.apply main, out: default}
    - {call: --state-output=mixed_id --state-verbose=False state.apply main, out: default}
    - {call: --state-output=changes --retcode-passthrough state.apply main, out: default}
    - {call: --force-color state.apply missing, out: default}

settings:
  config: {color: true, state_tabular: true, state_output: filter, state_output_terse: "True", state_output_pct: true,
           state_output_profile: false}
  sls: |
    clean: test.nop
    changed: test.succeed_with_changes
    failed: test.fail_without_changes
  calls:
    - {call: state.apply main, out: default}

arguments-and-codes:
  calls:
    - [--, test.arg_clean, "1", "010", "0x1f", "1_000", "1.50", "1e3", "12:30", "2024-01-02", "yes", "None", "null", "~", "", " ",
       "[a, 1]", "{a: b}", "a: b", "- a", "'q'", "a # b", "#", "|", "*", "@x", "%", "a==b", "1a=2", "é", "a\nb",
       "---", "...", "="]
    - [test.arg_clean, "a=1", "b=", "c=[x]", "d={k: v}", "e=a=b", "f.g-h=True", "i=a b", "j=None", "k='1'", "a=2"]
    - {call: test.retcode 7, out: default}
    - {call: --retcode-passthrough test.retcode 7, out: default}
    - {call: test.false, out: default}
    - {call: "test.echo '{result: false}'", out: default}
    - {call: no.such, out: default}
    - {call: --no-such-flag test.ping, out: default}
