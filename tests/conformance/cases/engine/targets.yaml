top-file:
  config:
    grains: {roles: [web, DB], site: {rack: {row: 3}, tags: [{tier: gold}]}, url: "http://a:80", flag: true, town: ÅRE}
    nodegroups:
      listed: [test-minion, other]
      text: L@other or G@roles:web
      nested: N@text and not other
      pattern: test-m[a-z]+
      none: other
  pillar: "{app: {port: 8080, hosts: [a, b]}, empty: {}}"
  states:
    top.sls: |
      base:
        'test-*': [glob]
        'TEST-*': [no-glob-case]
        'test-m(in|ax)': [match: pcre, pcre]
        'minion': [match: pcre, no-pcre-middle]
        'a,test-minion': [match: list, list]
        'roles:db': [match: grain, grain-list-case]
        'roles:w*': [match: grain, grain-glob]
        'site:rack:row:3': [match: grain, grain-nested]
        'site:rack': [match: grain, grain-key]
        'site:r*': [match: grain, grain-key-glob]
        'site:tags:tier:gold': [match: grain, grain-dict-in-list]
        'site:*:row:3': [match: grain, grain-wildcard]
        'url:http://a:*': [match: grain, grain-colons]
        'flag:true': [match: grain, grain-bool]
        'town:åre': [match: grain, grain-unicode]
        'absent:*': [match: grain, no-grain]
        'roles:(web|x)$': [match: grain_pcre, grain-pcre]
        'app:port:80*': [match: pillar, pillar]
        'empty:*': [match: pillar, no-pillar-empty]
        'app:hosts:[ab]': [match: pillar_pcre, pillar-pcre]
        'app:port:808?': [match: pillar_exact, no-pillar-exact]
        '127.0.0.0/8': [match: ipcidr, network]
        '127.0.0.1': [match: ipcidr, address]
        '192.0.2.0/24': [match: ipcidr, no-network]
        listed: [match: nodegroup, group-list]
        nested: [match: nodegroup, group-nested]
        pattern: [match: nodegroup, group-pattern]
        none: [match: nodegroup, no-group]
        unknown: [match: nodegroup, no-unknown-group]
        'G@roles:web and I@app:port:8080 and S@127.0.0.0/8': [and]
        'other or test* and not E@x': [precedence]
        'test* or other and other': [or-binds-last]
        '( test* or other ) and other': [no-parentheses]
        'test* not other': [implied-and]
        'not N@none and P@roles:w.b and J@app:port:\d+ and L@test-minion': [engines]
        'G|@site|rack|row|3': [delimiter]
        '(test*)': [no-spaces]
  calls: [state.show_top]

functions:
  runs: [real]
  sls: |
    ask:
      module.run:
        - match.glob: [web*, minion_id: web1]
        - match.list: [[a, test-minion]]
        - match.pcre: [test]
        - match.compound: [G@kernel:Linux and not other]
        - match.grain: [kernel|linux, delimiter: "|"]
        - match.ipcidr: [127.0.0.1]
        - match.filter_by: [lookup: {other: {a: 0}, "test*": {a: 1}, default: {a: 2}}, merge: {b: 3}]
        - match.filter_by:default: [lookup: {other: 1, default: 2}]
        - match.search_by: [lookup: {web: [other, "test*"], db: [other]}]
        - match.ifelse: [other, 1, true, 2, 3]
