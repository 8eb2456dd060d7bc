core-grains:
  setup: |
    printf '127.0.0.1 localhost\n10.1.0.5 testhost.example.org testhost\n' >/etc/hosts
    rm /etc/resolv.conf
    printf 'search a.org b.org # c\nnameserver 127.0.0.1\nnameserver ::1\noptions ndots:2\n' >/etc/resolv.conf
    ip address add 10.1.0.5/24 brd + dev lo
    ip address add 10.1.0.6/24 dev lo label lo:1
    ip address add fd00:1::5/64 dev lo
    ip route add default via 10.1.0.1
  config: {enable_fqdns_grains: true}
  calls:
    - grains.items
    - grains.item id fqdn host domain os ip4_interfaces:lo:1 nothing default=0 sanitize=True
    - network.interfaces
  ignore:
    - call 1 > return > pid
    - call 1 > return > nodename  # the oracle's Python remembers the name from before it entered the root
  differences:
    - at:
        - call 1 > return > ca_truststore
        - call 1 > return > package
        - call 1 > return > pythonexecutable
        - call 1 > return > pythonpath
        - call 1 > return > saltpath
        - call 1 > return > zmqversion
      reason: They describe Salt's own installation.
      absent: true
    - at: call 1 > return > pinchversion
      reason: pinch's own grain.
      matches: '^\d+\.\d+'
    - at: call 1 > return > pythonversion > 2
      reason: No Python runs.
      pinch: 0

static-grains:
  config:
    grains: {roles: [db], dns: {extra: 1}, deep: {a: 1}}
    grains_deep_merge: true
    grains_blacklist: ["cpu_*", "secret\\d"]
  files:
    /etc/salt/grains: "roles: [web]\nos: Custom\nsecret1: x\ndeep: {b: 2}\nmode: 0644\nlocale_info: {extra: 1}\nos: Again\n"
  calls:
    - grains.item roles os os_family locale_info dns deep cpu_model secret1 mode

changing-grains:
  files:
    /etc/salt/grains: "roles: [web]\nplain: 1\ntree: {a: {b: 1}, l: [x, {y: 1}]}\nnothing: null\n"
  watch: [/etc/salt/grains]
  sls: |
    {% set results = [
      salt.grains.setval('new', {'k': [1, 'ü']}), salt.grains.setvals({'a': 1, 'b': None}),
      salt.grains.set('plain', 1), salt.grains.set('plain', [1]), salt.grains.set('roles', 'x'),
      salt.grains.set('plain:sub', 2), salt.grains.set('plain:sub', 2, force=True),
      salt.grains.set('tree:l:x', 5), salt.grains.set('tree:l:y', 6), salt.grains.set('tree|l|z', 7, delimiter='|'),
      salt.grains.append('roles', 'web'), salt.grains.append('roles', ['a', 'b']), salt.grains.append('a', 2),
      salt.grains.append('a', 2, convert=True), salt.grains.append('x:y', 1), salt.grains.remove('roles', 'no'),
      salt.grains.remove('roles', 'a'), salt.grains.remove('new', 'a'), salt.grains.delkey('new'),
      salt.grains.delkey('new', force=True), salt.grains.delkey('nothing'), salt.grains.delval('tree:a:b'),
      salt.grains.get('tree'), salt.grains.has_value('nothing'), salt.grains.equals('plain:sub', '2')
    ] %}
    done: {test.nop: [results: {{ results[:7] | json }}, more: {{ results[10:11] + results[12:] | list }}]}
  calls:
    - state.show_sls main

grains-states:
  files:
    /etc/salt/grains: "same: 1\nother: 1\nroles: [web, db]\nlist: [a, b, c]\nplain: x\ngone: 1\nnone: null\nblank: 1\nl2: [a]\n"
  watch: [/etc/salt/grains]
  sls: |
    same: {grains.present: [value: 1]}
    other: {grains.present: [value: two]}
    app/port: {grains.present: [value: [80, 443], delimiter: /]}
    roles: {grains.list_present: [value: [web, cache]]}
    fresh: {grains.list_present: [value: one]}
    list: {grains.list_absent: [value: [b, z]]}
    unset: {grains.list_absent: [value: a]}
    plain: {grains.append: [value: y, convert: true]}
    l2: {grains.append: [value: b]}
    gone: {grains.absent: [destructive: true]}
    none: {grains.absent: [destructive: true]}
    blank: {grains.absent: []}
    os: {grains.exists: []}
    never: {grains.exists: []}
    kernel: {grains.list_present: [value: a]}
    missing: {grains.append: [value: a]}
