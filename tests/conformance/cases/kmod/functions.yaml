# Modules belong to the whole machine, so scripts stand in for the real tools.
functions:
  files:
    loaded: "present 100 1 surplus\nsurplus 200 0\n"
    /usr/local/sbin/lsmod: {text: "#!/bin/sh\necho Module Size Used by\ncat /scratch/loaded\n", mode: "0755"}
    /usr/local/sbin/modprobe: {text: "#!/bin/sh\ncase $1 in --show-depends | --resolve-alias) exit 1 ;; esac\nfor m; do :; done\necho $m 100 0 >>/scratch/loaded\n", mode: "0755"}
    /usr/local/sbin/rmmod: {text: "#!/bin/sh\nfor m; do :; done\nsed -i /^$m/d /scratch/loaded\n", mode: "0755"}
    /etc/modules-load.d/salt_managed.conf: "surplus\n"
  config:
    grains: {systemd: {version: "252"}}
  setup: |
    mkdir -p /lib/modules/$(uname -r)
    cd /lib/modules/$(uname -r)
    touch present.ko surplus.ko wanted.ko
  watch: [/etc/modules-load.d/salt_managed.conf]
  states:
    calls.sls: |
      answers: {{ [
        salt.kmod.lsmod(), salt.kmod.mod_list(), salt.kmod.mod_list(True), salt.kmod.is_loaded('present'),
        salt.kmod.is_loaded('wanted'), salt.kmod.load('wanted', True), salt.kmod.remove('surplus', True),
      ] | json }}
  calls:
    - slsutil.renderer /srv/salt/calls.sls
