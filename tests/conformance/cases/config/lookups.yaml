# Each case makes many calls from one template, and shows their results as the arguments of a state.
.show: &show
  calls: [state.show_sls main]

lookups:
  <<: *show
  config: {app: {port: 1, from: opts}, l: [o], grains: {app: {from: grains, g: 1}, roles: [db, web], "a.b": 1}}
  pillar: |
    app: {from: pillar, p: [1], users: [{ann: {uid: 5}}, bob]}
    l: [p]
    only: {80: http, true: yes, n: null}
    kind: large-1
    master: {hidden: 1}
  sls: |
    {% set map = {'default': {'a': 0}, 'base': {'a': 1, 'b': {'c': 1}}, 'Deb*': {'b': {'d': 2}}, 'web': 'W', 'large-?': 3} %}
    show:
      test.nop:
        - pillar: {{ [
            salt.pillar.get('app:users:ann:uid'), salt.pillar.get('app:users:1'), salt.pillar.get('app:users:-1'),
            salt.pillar.get('only:80'), salt.pillar.get('only:true'), salt.pillar.get('only:n', 1),
            salt.pillar.get('no'), salt.pillar.get('no', None), salt.pillar.get('kind:x', 2),
            salt.pillar.get('app/from', delimiter='/'), salt.pillar.get('app', {'p': [0], 'z': 1}, merge=True),
            salt.pillar.get('app', {'p': [0]}, merge=True, merge_nested_lists=True),
            salt.pillar.get('l', ['a', 'p'], merge=True), salt.pillar.get('no', {'a': 1}, merge=True),
            salt.pillar.get('kind', {'a': 1}, merge=True), salt.pillar.get('only:n', {'a': 1}, merge=True),
            salt.pillar.item('kind', 'no', default=1), salt.pillar.keys('app'), salt.pillar.raw('no'),
            salt.pillar.ls() | sort, salt.pillar.obfuscate('app'), salt.pillar.filter_by(map, 'kind'),
            salt.pillar.file_exists('top.sls'), salt.pillar.file_exists('no.sls')] | json }}
        - filter_by: {{ [
            salt.grains.filter_by(map, base='base', merge={'b': {'e': 3}}), salt.grains.filter_by(map, 'roles'),
            salt.grains.filter_by(map, 'no'), salt.grains.filter_by(map, 'no', default='web'),
            salt.grains.filter_by(map, 'no', default='x'), salt.grains.filter_by(map, 'no', {'m': 1}, 'x'),
            salt.grains.filter_by(map, 'no', default='x', base='base'), salt.grains.filter_by(map, merge=''),
            salt.grains.filter_by({12: 'int', 13: 'int'}, 'osmajorrelease'),
            salt.grains.filter_by({'grains': 1}, 'app:from')] | json }}
        - config: {{ [
            salt.config.get('app:from'), salt.config.get('app:g'), salt.config.get('app:p'), salt.config.get('hidden'),
            salt.config.get('no'), salt.config.get('no', {}), salt.config.get('app', merge='recurse'),
            salt.config.get('app', merge='overwrite'), salt.config.get('app:from', omit_opts=True),
            salt.config.get('app:from', omit_opts=True, omit_grains=True), salt.config.get('hosts.file'),
            salt.config.option('a.b'), salt.config.option('app:from'), salt.config.option('no', 5),
            salt.config.option('kin?', wildcard=True), salt.config.option('app', omit_all=True),
            salt.config.merge('l'), salt.config.merge('app'), salt.config.merge('no'), salt.test.conf_test(),
            salt.config.get('file_client'), salt.config.get('renderer'), salt.config.get('cachedir')] | json }}
        - settings_hold_all: {{ [
            opts.grains.os, opts['pillar'].kind, opts.get('grains').roles, opts.get('no', 1), opts.id,
            salt.config.get('grains:kernel'), salt.config.get('pillar:kind'), salt.config.option('pillar').l,
            salt.test.opts_pkg().grains.os] | json }}
