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
  differences:
    - at: [real > files > fstab > content, second > files > fstab > content, call 1 > files > fstab > content]
      reason: An edit keeps the spacing of every line.
      pinch: "# table\ntmpfs /scratch/changed tmpfs mode=700,noexec 0 0\ntmpfs /scratch/respelt tmpfs size=1M 0 0\ntmpfs\t\t/scratch/new\ttmpfs\tsize=1m,nodev\t0 0\n/scratch/origin\t\t/scratch/bound\tnone\tbind\t0 0\n/dev/later\t\t/scratch/later\text4\tdefaults\t0 2\n/scratch/swapfile\t\tnone\tswap\tdefaults\t0 0\n/dev/listed\t\t/scratch/listed\txfs\tdefaults\t0 0\n"
  calls:
    - mount.fstab /scratch/fstab
