# Each case makes many calls from one template, and shows their results as the arguments of a state.
.show: &show
  calls: [state.show_sls main]

# Whether the yaml filter sorts a dict depends on where it came from, and decides whether a managed file changes.
order-of-keys:
  <<: *show
  config: {tree: {z: 1, a: 2}, grains: {set: {z: 1, a: 2}}}
  files: {/etc/salt/grains: "file: {z: 1, a: 2}"}
  states: {f/defaults.yaml: "z: 1\na: 2\n"}
  pillar:
    one.sls: "z: {z: 1, a: {z: 1, a: 2}, l: [{z: 1, a: 2}]}\nboth: {z: 1}\n"
    two.sls: "include: [one]\nboth: {a: 1}\na: 1\n"
  sls: |
    {% load_yaml as loaded %}{default: {z: 1, m: {z: 1, a: 2}}, Debian: {b: 1}}{% endload %}
    {% set rendered = salt.slsutil.renderer(string='{z: 1, m: 2}') %}
    show:
      test.nop:
      {% for data in [
          pillar, pillar.z, salt.pillar.get('z'), salt.pillar.get('both'), salt.pillar.items(), salt.pillar.raw(),
          salt.pillar.get('z', {'y': 1}, merge=True), salt.pillar.get('z', loaded.default, merge=True),
          salt.config.get('z'), salt.config.get('tree'), salt.config.get('z', merge='recurse'), grains.set, grains.file,
          salt.defaults.get('f'), salt.grains.filter_by(loaded, base='default', merge=salt.pillar.get('z')),
          salt.slsutil.merge(rendered, {'a': 1}), salt.slsutil.merge({'y': 1}, rendered), rendered,
          salt.slsutil.merge_all([rendered, {'a': 1}]), salt.defaults.deepcopy(rendered)] %}
        - {{ loop.index }}: {{ [data | yaml, salt.slsutil.serialize('yaml', data)] | json }}
      {% endfor %}
