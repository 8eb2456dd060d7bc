cron:
  setup: |
    useradd worker
    useradd whole
    crontab - <<END
    MAILTO=me
    0 0 * * * by hand
    # Lines below here are managed by Salt, do not edit
    OLD=1
    GONE=1
    # SALT_CRON_IDENTIFIER:moved
    1 2 * * * old command
    # why SALT_CRON_IDENTIFIER:same
    1 2 * * * same
    3 4 * * * unnamed
    1 1 * * * twice
    2 2 * * * twice
    # SALT_CRON_IDENTIFIER:gone
    5 6 * * * gone
    END
  inspect: crontab -l; crontab -l -u worker || true; crontab -l -u whole || true
  states:
    table: "0 0 * * * {{ 'rendered' }}\n"
  sls: |
    new command:
      cron.present:
        - identifier: moved
        - minute: '*/5'
        - dayweek: MON
    same:
      cron.present:
        - minute: random
        - hour: 2
    unnamed:
      cron.present:
        - minute: 3
        - hour: 4
    echo 'a  b' > /dev/null:
      cron.present:
        - user: worker
        - hour: 3
        - comment: "two\nlines"
        - commented: True
    twice:
      cron.present:
        - minute: 9
    at-boot:
      cron.present:
        - special: '@reboot'
    gone:
      cron.absent
    never:
      cron.absent
    OLD:
      cron.env_present:
        - value: two
    NEW:
      cron.env_present:
        - value: a b
    GONE:
      cron.env_absent
    salt://table:
      cron.file:
        - user: whole
        - template: jinja
  runs: [dry, real, second]
  calls:
    - cron.list_tab root
  differences:
    - at: dry > salt://table > comment
      reason: Salt puts the diff here, and not among the changes.
      pinch: Crontab for user whole is set to be updated
    - at: [dry > salt://table > changes, real > salt://table > changes]
      reason: Salt reports on its temporary file.
      pinch: {diff: "--- \n+++ \n@@ -0,0 +1 @@\n+0 0 * * * rendered\n"}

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

mounts:
  files:
    fstab: |
      # table
      tmpfs /scratch/changed tmpfs mode=700 0 0
      tmpfs /scratch/respelt tmpfs size=1m 0 0
      tmpfs /scratch/gone tmpfs defaults 0 0
      /dev/none /scratch/dropped ext4 defaults 0 2
    origin/file: text
    swaps: "Filename Type Size Used Priority\n"
    # Swap belongs to the whole machine, so a script stands in for the real tool.
    /usr/local/sbin/swapon: {text: "#!/bin/sh\nfor last; do :; done\necho $last file 1020 0 -2 >>/scratch/swaps\n", mode: "0755"}
  setup: |
    mkdir changed gone respelt
    mount -t tmpfs -o size=1m tmpfs respelt
    mount -t tmpfs -o mode=700 tmpfs changed
    mount -t tmpfs tmpfs gone
    mount --bind swaps /proc/swaps
  inspect: findmnt -rn -o TARGET,VFS-OPTIONS | grep ^/scratch/
  sls: |
    /scratch/new:
      mount.mounted:
        - device: tmpfs
        - fstype: tmpfs
        - opts: size=1m,nodev
        - mkmnt: True
        - config: /scratch/fstab
    /scratch/changed:
      mount.mounted:
        - device: tmpfs
        - fstype: tmpfs
        - opts: [mode=700, noexec]
        - config: /scratch/fstab
    /scratch/respelt:
      mount.mounted:
        - device: tmpfs
        - fstype: tmpfs
        - opts: size=1M
        - config: /scratch/fstab
    /scratch/bound:
      mount.mounted:
        - device: /scratch/origin
        - fstype: none
        - opts: bind
        - mkmnt: True
        - bind_mount_copy_active_opts: False
        - config: /scratch/fstab
    /scratch/later:
      mount.mounted:
        - device: /dev/later
        - fstype: ext4
        - mount: False
        - pass_num: 2
        - config: /scratch/fstab
    /scratch/missing:
      mount.mounted:
        - device: tmpfs
        - fstype: tmpfs
        - config: /scratch/fstab
    /scratch/gone:
      mount.unmounted:
        - persist: True
        - config: /scratch/fstab
    /scratch/swapfile:
      mount.swap:
        - config: /scratch/fstab
    /dev/listed:
      mount.fstab_present:
        - fs_file: /scratch/listed
        - fs_vfstype: xfs
        - mount: False
        - config: /scratch/fstab
    /dev/none:
      mount.fstab_absent:
        - fs_file: /scratch/dropped
        - config: /scratch/fstab
  runs: [dry, real, second]
  calls:
    - mount.fstab /scratch/fstab
