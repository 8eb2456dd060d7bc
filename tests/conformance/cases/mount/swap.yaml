# Swap belongs to the whole machine, so scripts stand in for the real tools.
swap-functions:
  files:
    swaps: "Filename Type Size Used Priority\n/scratch/old file 1020 0 -2\n"
    /usr/local/sbin/swapon: {text: "#!/bin/sh\nfor last; do case $last in /*) echo $last file 1020 0 -3;; esac; done >>/scratch/swaps\n", mode: "0755"}
    /usr/local/sbin/swapoff: {text: "#!/bin/sh\nfor last; do :; done\nrest=$(grep -v ^$last /scratch/swaps)\necho \"$rest\" >/scratch/swaps\n", mode: "0755"}
  setup: |
    rm -f /usr/sbin/swapon /usr/sbin/swapoff
    mount --bind swaps /proc/swaps
  states:
    calls.sls: |
      answers: {{ [
        salt.mount.swaps(), salt.mount.swapon('/scratch/new'), salt.mount.swapon('/scratch/new'),
        salt.mount.swapoff('/scratch/old'), salt.mount.swapoff('/scratch/old'), salt.mount.swaps(),
      ] | json }}
  calls:
    - slsutil.renderer /srv/salt/calls.sls
