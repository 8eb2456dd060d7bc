# Each case makes many calls from one template, and shows their results as the arguments of a state.
.show: &show
  calls: [state.show_sls main]

merging-and-helpers:
  <<: *show
  states:
    f/defaults.yaml: "port: 80\ntls: {on: yes}\n"
    f/sub/part.sls: "from: {{ who }}\n"
  sls: |
    {% macro both(strategy, lists=False) %}{{ salt.slsutil.merge(
      {'d': {'a': 1, 'l': [1, 2]}, 'x': 1}, {'d': {'b': 2, 'l': [2, 3]}, 'y': 2}, strategy, merge_lists=lists) | json
    }}{% endmacro %}
    {% set a, b = {'d': {'a': 1}, 'l': [1]}, {'d': {'a': 1}} %}
    show:
      test.nop:
        - strategies: [{{ both('smart') }}, {{ both('recurse', True) }}, {{ both('overwrite') }}, {{ both('list') }},
                       {{ both('aggregate') }}]
        - merging: {{ [
            salt.defaults.merge(a, {'d': {'b': 2}, 'l': [2]}, merge_lists=True) | json, a,
            salt.defaults.merge(b, {'e': 1}, in_place=False), b, salt.defaults.merge(None, None, in_place=False),
            salt.defaults.update({'n1': {'l': [2]}, 'n2': None}, {'l': [1], 'k': 1}), salt.defaults.deepcopy([a]),
            salt.defaults.get('f:port'), salt.defaults.get('f:no', 1), salt.defaults.get('f')['port'],
            salt.slsutil.update({'d': {'a': 1}}, {'d': {'b': 1}}, recursive_update=False),
            salt.slsutil.merge_all([{'a': {'b': 1}}, {'a': {'c': 1}}, {'z': 0}])] | json }}
        - text: {{ [
            salt.slsutil.banner(), salt.slsutil.banner(41, ' *', '-=', '/*', ' */', 'A long-winded title of even size',
                                                       'x' * 50 ~ ' end', True),
            salt.slsutil.boolstr(0), salt.slsutil.boolstr('x', 'yes', 'no'),
            salt.slsutil.serialize('json', {'b': [1, None], 'a': 'ü'}),
            salt.slsutil.serialize('json', {'b': [1], 'a': 1}, indent=2, sort_keys=True),
            salt.slsutil.serialize('yaml', {'b': [1, None], 'a': 'ü'}), salt.slsutil.serialize('yaml', 'word'),
            salt.slsutil.serialize('yaml', {'b': [1]}, default_flow_style=False),
            salt.slsutil.deserialize('yaml', 'a: [010]\nb: 1\nb: 2'), salt.slsutil.deserialize('json', '{"a": 1.5}'),
            salt.slsutil.renderer('salt://f/sub/part.sls', who='me'),
            salt.slsutil.renderer(string='{{ 1 + 1 }}', default_renderer='jinja'),
            salt.slsutil.file_exists('f/defaults.yaml'), salt.slsutil.file_exists('f'), salt.slsutil.dir_exists('f/sub'),
            salt.slsutil.path_exists('f/su'), salt.slsutil.findup('f/sub', ['no', 'defaults.yaml']),
            salt.log.debug('a'), salt.log.warning({'a': 1})] | json }}
