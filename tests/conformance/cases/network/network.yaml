# Each case makes many calls from one template, and shows their results as the arguments of a state.
.show: &show
  calls: [state.show_sls main]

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
