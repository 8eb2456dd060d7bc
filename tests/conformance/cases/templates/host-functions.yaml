settings:
  files:
    /etc/hosts: "127.0.0.1\t\tlocalhost\n127.0.1.1\t\ttesthost\n"
    /etc/aliases: "postmaster: root\n"
    fstab: ""
    answers: "demo demo/file string from a file\n"
  setup: |
    rm -f /bin/timedatectl /usr/bin/timedatectl
    printf '0.0 0 0.0\n0\nUTC\n' >/etc/adjtime
    echo LANG=C >/etc/default/locale
    useradd -m worker
    git init -q /srv/repo
  watch: [/etc/hosts, /etc/aliases, /etc/timezone, /home/worker/.ssh]
  inspect: crontab -l || true
  states:
    calls.sls: |
      answers: {{ [
        salt.cron.set_job('root', 1, 2, '*', '*', '*', 'one'), salt.cron.set_job('root', 1, 2, '*', '*', '*', 'one'),
        salt.cron.set_job('root', 5, 2, '*', '*', '*', 'one'), salt.cron.set_special('root', '@daily', 'two'),
        salt.cron.set_env('root', 'A', 'b'), salt.cron.raw_cron('root'), salt.cron.rm_job('root', 'one'),
        salt.cron.rm_special('root', 'two', '@daily'), salt.cron.rm_env('root', 'B'),
        salt.cron.set_job('root', 1, 2, '*', '*', '*', 'three'), salt.cron.get_entry('root', cmd='three'),
        salt.cron.get_entry('root', 'none'), salt.cron.rm_job('root', 'three', 7), salt.cron.rm_job('root', 'three', '1'),
        salt.cron.set_special('root', '@daily', 'four'), salt.cron.rm_special('root', 'four'),
        salt.hosts.add_host('10.0.0.1', 'one'), salt.hosts.set_host('10.0.0.2', 'two zwei'), salt.hosts.get_ip('zwei'),
        salt.hosts.get_alias('10.0.0.2'), salt.hosts.has_pair('10.0.0.1', 'two'), salt.hosts.rm_host('10.0.0.1', 'one'),
        salt.aliases.set_target('a', 'b'), salt.aliases.get_target('a'), salt.aliases.has_target('a', 'c'),
        salt.aliases.rm_alias('postmaster'), salt.aliases.list_aliases(),
        salt.sysctl.assign('net.ipv4.ip_forward', 1), salt.sysctl.get('net.ipv4.ip_forward'),
        salt.sysctl.persist('net.ipv4.ip_forward', 0, '/scratch/sysctl'), salt.sysctl.show('/scratch/sysctl'),
        salt.mount.set_fstab('/a', '/dev/a', 'xfs', config='/scratch/fstab'),
        salt.mount.set_fstab('/b', '/dev/a', 'xfs', 'ro', config='/scratch/fstab', match_on='device'),
        salt.mount.set_fstab('/c', '/dev/c', 'xfs', config='/scratch/fstab'),
        salt.mount.rm_fstab('/c', '/dev/c', '/scratch/fstab'), salt.mount.mount('/mnt/m', 'tmpfs', True, 'tmpfs'),
        salt.mount.remount('/mnt/m', 'tmpfs', opts='ro,size=1m'), salt.mount.active()['/mnt/m'],
        salt.mount.umount('/mnt/m'), salt.mount.is_mounted('/mnt/m'),
        salt.timezone.set_zone('Asia/Tokyo'), salt.timezone.get_zone(), salt.timezone.zone_compare('UTC'),
        salt.timezone.get_offset(), salt.timezone.get_zonecode(), salt.timezone.get_hwclock(),
        salt.locale.get_locale(), salt.locale.avail('C.UTF-8'), salt.locale.avail('xx_XX'),
        salt.environ.setval('A', 'b'), salt.environ.setenv({'C': 'd'}), salt.environ.get('A'), salt.environ.get('Z', 1),
        salt.environ.item(['C', 'Z']), salt.environ.has_value('A', 'c'),
        salt.debconf.set('demo', 'demo/call', 'string', 'two', 'words'), salt.debconf.set_file('/scratch/answers'),
        salt.debconf.show('demo') | sort, salt.debconf.show('unknown'),
        salt.ssh.set_auth_key('worker', 'AAAA'), salt.ssh.set_auth_key('worker', 'AAAA', comment='c'),
        salt.ssh.set_auth_key('worker', 'BBBB'), salt.ssh.rm_auth_key('worker', 'BBBB'),
        salt.git.config_set('a.b', 'c', cwd='/srv/repo'), salt.git.config_get('a.b', '/srv/repo'),
        salt.git.config_get('a.z', '/srv/repo'), salt.git.clone('/srv/clone', '/srv/repo'),
        salt.file.contains('answers', ' a file '), salt.file.contains('none', 'x'), salt.file.contains_regex('none', 'x'),
        salt.file.contains_regex('answers', '^mo ', 'de'), salt.file.contains_regex('answers', '^file$'),
      ] | json }}
  calls:
    - slsutil.renderer /srv/salt/calls.sls
  differences:
    - at: call 1 > return > answers > 1
      reason: Salt rewrites a job without an identifier on every call.
      pinch: present
