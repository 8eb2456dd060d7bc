expressions:
  config: {grains: {roles: [db, web], rack: {row: a12}}}
  pillar: "kind: large-1\n"
  states:
    calls.sls: |
      answers: {{ [
        salt.match.grain_pcre('roles:w.b'), salt.match.grain_pcre('rack:row:a[0-9]+$'), salt.match.grain_pcre('roles:x'),
        salt.match.grain_pcre('rack/row/a.*', '/'), salt.match.pillar_pcre('kind:large-[0-9]'),
        salt.match.pillar_pcre('kind:small'),
      ] | json }}
  calls:
    - slsutil.renderer /srv/salt/calls.sls
