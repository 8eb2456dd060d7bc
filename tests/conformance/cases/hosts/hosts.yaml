hosts-aliases-and-settings:
  files:
    /etc/hosts: |
      # the usual
      127.0.0.1 localhost
      127.0.1.1 testhost
      10.0.0.1 one uno # first
      10.0.0.2 two moved
      10.0.0.3 three
      10.0.0.3 drei
    /etc/aliases: |
      # mail
      postmaster:    root
      old: someone # why
      gone: nobody
    sysctl.conf: |
      # tuned
      net.ipv4.ip_forward=0
  watch: [/etc/hosts, /etc/aliases]
  inspect: cat /proc/sys/net/ipv4/ip_forward /proc/sys/net/ipv4/ip_local_port_range
  sls: |
    added:
      host.present:
        - ip: 10.0.0.9
        - comment: new
    eins:
      host.present:
        - ip: 10.0.0.1
    moved:
      host.present:
        - ip: 10.0.0.4
        - clean: True
    two:
      host.present:
        - ip: 10.0.0.5
    uno:
      host.absent:
        - ip: 10.0.0.1
    10.0.0.3:
      host.only:
        - hostnames: [tres, trois]
    old:
      alias.present:
        - target: other
    team:
      alias.present:
        - target: [a, b]
    gone:
      alias.absent
    net.ipv4.ip_forward:
      sysctl.present:
        - value: 1
        - config: /scratch/sysctl.conf
    net.ipv4.ip_local_port_range:
      sysctl.present:
        - value: 2000 3000
        - config: /scratch/new/ports.conf
    GREETING:
      environ.setenv:
        - value: hello
    echo $GREETING >/scratch/greeting:
      cmd.run:
        - creates: /scratch/greeting
  runs: [dry, real, second]
  calls:
    - hosts.list_hosts
