ini:
  sls: |
    present:
      ini.options_present:
        - name: /scratch/a
        - sections:
            top: 2
            added: true
            main: {same: 1, changed: new, wanted: back, more: [1, 2]}
            fresh: {a: 1}
    strict:
      ini.options_present: [{name: /scratch/b}, {sections: {main: {same: 1, changed: old}}}, {strict: true}]
    tight:
      ini.options_present: [{name: /scratch/tight}, {sections: {s: {a: 1}, t: {b: 2}}}, {no_spaces: true}]
    colon:
      ini.options_present: [{name: /scratch/colon}, {sections: {a: 1, s: {b: 2}}}, {separator: ":"}]
    absent:
      ini.options_absent: [{name: /scratch/c}, {sections: {main: [changed, never], other: [list]}}]
    sections:
      ini.sections_absent: [{name: /scratch/d}, {sections: [other, never]}]
  files:
    a: &sample |
      top = 1

      [main]
      ; a note
      same = 1
      #wanted = commented
      changed = old

      [other]
      list = one
          two
    b: "top = 1\n\n[main]\nsame = 1\nchanged = old\nextra = 1\n\n[other]\nlist = one\n"
    c: *sample
    d: *sample
    colon: "[s]\nb : 1\n"

functions:
  files: {a: *sample}
  sls: |
    results:
      test.configurable_test_state:
        - changes: false
        - comment: |
            {{ [
              salt['ini.get_ini']('/scratch/a'),
              salt['ini.get_section']('/scratch/a', 'main'),
              salt['ini.get_section']('/scratch/a', 'never'),
              salt['ini.get_option']('/scratch/a', 'other', 'list'),
              salt['ini.get_option']('/scratch/a', None, 'top'),
              salt['ini.get_option']('/scratch/a', 'main', 'never'),
              salt['ini.set_option']('/scratch/a', {'main': {'same': 2}}),
              salt['ini.remove_option']('/scratch/a', 'main', 'changed'),
              salt['ini.remove_section']('/scratch/a', 'other'),
            ] | json }}
  runs: [real]
