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
  differences:
    - at: [real > files > sysctl.conf > content, second > files > sysctl.conf > content, call 1 > files > sysctl.conf > content]
      reason: An edit keeps the spacing of every line.
      pinch: "# tuned\nnet.ipv4.ip_forward=1\n"
    - at: [real > files > /etc/hosts > content, second > files > /etc/hosts > content, call 1 > files > /etc/hosts > content]
      reason: An edit keeps the spacing of every line.
      pinch: "# the usual\n127.0.0.1 localhost\n127.0.1.1 testhost\n10.0.0.1 one eins # first\n10.0.0.2 two\n10.0.0.3 tres trois\n10.0.0.9\t\tadded\t\t# new\n10.0.0.4\t\tmoved\n10.0.0.5\t\ttwo\n"
    - at: [real > files > /etc/aliases > content, second > files > /etc/aliases > content, call 1 > files > /etc/aliases > content]
      reason: An edit keeps the spacing of every line.
      pinch: "# mail\npostmaster:    root\nold: other # why\nteam: a, b\n"
  calls:
    - hosts.list_hosts
