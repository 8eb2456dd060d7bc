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

hashes-and-numbers:
  <<: *show
  files: {data: "one\ntwo\n"}
  sls: |
    show:
      test.nop:
        - hashutil: {{ [
            salt.hashutil.digest('ü'), salt.hashutil.digest('a', 'sha512'), salt.hashutil.md5_digest(''),
            salt.hashutil.sha256_digest('a'), salt.hashutil.sha512_digest('a'),
            salt.hashutil.digest_file('/scratch/data', 'sha256'), salt.hashutil.base64_b64encode('ü' * 60),
            salt.hashutil.base64_encodestring('ü' * 60), salt.hashutil.base64_encodefile('/scratch/data'),
            salt.hashutil.base64_b64decode('w7w='), salt.hashutil.base64_decodestring('YQ==\n'),
            salt.hashutil.base64_decodefile('YWJj\n', '/scratch/decoded'), salt.hashutil.hmac_compute('m', 'k'),
            salt.hashutil.hmac_signature('m', 'k', 'tlBCx3G4OLGEIu6CJw0uQHHZnZR1Kt+kYo8TMPZ8eT0='),
            salt.hashutil.hmac_signature('m', 'k', salt.hashutil.hmac_compute('m', 'k')),
            salt.hashutil.github_signature('m', 'k', 'sha256=' ~ salt.hashutil.hmac_compute('m', 'k'))] | json }}
        - random: {{ [
            salt.random.hash('a'), salt.random.hash('a', 'sha1'), salt.random.str_encode('ü'),
            salt.random.seed(), salt.random.seed(60), salt.random.seed(1024, 'x' * 3000), salt.random.seed(2 ** 40, 7),
            salt.random.rand_int(5, 500, 0), salt.random.rand_int(-9, 9, -2 ** 40), salt.random.rand_int(3, 3),
            salt.random.sample(range(100) | list, 3, 'a'), salt.random.sample(range(80) | list, 8, 'b'),
            salt.random.shuffle(range(700) | list, 'c'), salt.random.get_str(4, 'a'), salt.random.get_str() | length,
            salt.random.shadow_hash('pepper', 'secret'), salt.random.shadow_hash('ab', 'secret', 'md5')] | json }}
        - test: {{ [
            salt.test.arg(1, a=[2]), salt.test.kwarg(a=1), salt.test.arg_type(1, 'a', b=None), salt.test.arg_repr('a', b=1),
            salt.test.true(), salt.test.false(), salt.test.fib(50)[0], salt.test.cross_test('test.echo', ['a']),
            salt.test.try('test.exception'), salt.test.assertion(1), salt.test.random_hash() | length,
            salt.test.collatz(6)[0] | map('int') | list, salt.test.provider('pkg'), salt.test.provider('service'),
            salt.test.provider('user'), salt.test.provider('file'), salt.test.provider('no'),
            salt.sys.list_functions('log'), salt.sys.list_functions('hashutil.*digest'), salt.sys.list_modules('pilla*'),
            salt.sys.list_state_functions('grains'), salt.sys.list_state_modules('cmd'),
            salt.sys.argspec('random.rand_int'), salt.sys.doc('test.ping') | list] | json }}

network-and-status:
  <<: *show
  setup: |
    ip address add 10.1.0.5/24 dev lo
    ip address add 10.1.0.6/24 dev lo
    ip address add 9.9.0.1/16 dev lo
    ip address add fd00:1::5/64 dev lo
    ip route add default via 10.1.0.1
    ln -sf /proc/self/mounts /etc/mtab
    mkdir /mnt/a /mnt/bound
    mount -t tmpfs -o size=8m,nr_inodes=50 small /mnt/a
    mount --bind /mnt/a /mnt/bound
    head -c 3000000 /dev/zero >/mnt/a/file
  sls: |
    {% set n = salt.network %}
    show:
      test.nop:
        - network: {{ [
            n.ip_addrs(), n.ip_addrs('l*', True), n.ip_addrs('eth0,lo', cidr='10.0.0.0/8'), n.ip_addrs('no'),
            n.ip_addrs(type='public'), n.ip_addrs(type='private'), n.ip_addrs6(), n.ip_addrs6(include_loopback=True),
            n.interface('lo'), n.interface_ip('lo'), n.hw_addr('lo'), n.subnets(), n.subnets6(), n.ip_networks(),
            n.in_subnet('10.1.0.0/24'), n.in_subnet('127.0.0.0/8'), n.in_subnet('fd00::/8'), n.default_route('inet'),
            n.get_route('::1'), n.get_route('10.1.0.5'), n.get_route('10.9.9.9'),
            n.get_hostname(), n.get_fqdn(), n.connect('127.0.0.1', 9)] | json }}
        - arithmetic: {{ [
            n.ip_in_subnet('10.0.0.9', '10.0.0.0/29'), n.ip_in_subnet(['::1', '10.0.0.1'], '10.0.0.0/29'),
            n.ip_in_subnet('10.0.0.1', '10.0.0.1/8'), n.calc_net('10.1.2.3', '255.255.240.0'), n.calc_net('fd00::9/64'),
            n.calc_net('10.1.2.3', 8), n.calc_net('10.1.2.3'), n.convert_cidr('172.31.0.9/12'), n.is_private('172.32.0.1'),
            n.is_loopback('::1'), n.reverse_ip('1.2.3.4'), n.reverse_ip('fd00::1a')] | json }}
        - disk: {{ [
            salt.disk.usage()['/mnt/a'], '/mnt/bound' in salt.disk.usage(), '/proc' in salt.disk.usage(),
            salt.disk.inodeusage()['/mnt/a'], salt.disk.percent('/mnt/a'),
            salt.status.diskusage('/mnt/a')] | json }}
        - status: {{ [
            salt.status.uptime() | list, salt.status.loadavg() | list, salt.status.meminfo()['MemTotal'],
            salt.status.meminfo() | list, salt.status.vmstats() | list, salt.status.cpustats()['cpu'] | sort,
            salt.status.cpustats() | list, salt.status.netdev()['lo'] | sort, salt.status.diskstats() | list,
            salt.status.cpuinfo() | list, salt.status.nproc(), salt.status.version(),
            salt.status.time('%%f %Y') | length] | json }}
        - clock: {{ [
            salt.system.get_system_date() | regex_replace('[0-9]', '0') | regex_replace('[A-Za-z]', 'a'),
            salt.system.get_system_time('+0530') | regex_replace('[0-9]', '0') | regex_replace('[AP]', 'a'),
            salt.system.get_system_date_time() | regex_replace('[0-9]', '0'),
            (salt.system.get_system_date_time('-1200')[:10] < salt.system.get_system_date_time('1200')[:10])] | json }}
        {% do salt.grains.setval('dnsserial_ahead', '4000010199') %}
        {% do salt.grains.setval('dnsserial_behind', '2001010105') %}
        - serial: {{ [
            salt.dnsutil.serial() | regex_replace('^[0-9]{8}', 'DAY'), salt.dnsutil.serial('behind'),
            salt.dnsutil.serial('behind', True) | regex_replace('^[0-9]{8}', 'DAY'),
            salt.dnsutil.serial('ahead', update=True), salt.dnsutil.serial('ahead')] | json }}
