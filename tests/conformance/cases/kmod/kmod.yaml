# Modules and the power switch belong to the whole machine, so scripts stand in for the real tools.
kernel-modules-and-reboot:
  files:
    loaded: "present 100 0\nsurplus 100 0\n"
    /usr/local/sbin/lsmod: {text: "#!/bin/sh\necho Module Size Used by\ncat /scratch/loaded\n", mode: "0755"}
    /usr/local/sbin/modprobe: {text: "#!/bin/sh\ncase $1 in --show-depends | --resolve-alias) exit 1 ;; esac\nfor m; do :; done\ngrep -q ^$m /scratch/loaded || echo $m 100 0 >>/scratch/loaded\n", mode: "0755"}
    /usr/local/sbin/rmmod: {text: "#!/bin/sh\nfor m; do :; done\nsed -i /^$m/d /scratch/loaded\n", mode: "0755"}
    /usr/local/sbin/shutdown: {text: "#!/bin/sh\necho shutdown $*\n", mode: "0755"}
    /etc/modules-load.d/salt_managed.conf: "surplus\n"
  config:
    grains: {systemd: {version: "252"}}
  setup: |
    mkdir -p /lib/modules/$(uname -r)
    cd /lib/modules/$(uname -r)
    touch present.ko surplus.ko wanted.ko
  watch: [/etc/modules-load.d/salt_managed.conf]
  sls: |
    wanted:
      kmod.present:
        - persist: True
    present:
      kmod.present
    surplus:
      kmod.absent:
        - persist: True
  runs: [dry, real, second]
  calls:
    - system.reboot 5
