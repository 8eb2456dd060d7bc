# The power switch belongs to the whole machine, so a script stands in for each real tool.
power:
  setup: |
    for tool in halt poweroff shutdown; do
        rm -f /sbin/$tool /usr/sbin/$tool
        printf '#!/bin/sh\necho %s $* | tee -a /scratch/asked\n' $tool >/usr/local/sbin/$tool
        chmod 755 /usr/local/sbin/$tool
    done
  states:
    calls.sls: |
      answers: {{ [salt.system.halt(), salt.system.poweroff(), salt.system.shutdown(), salt.system.shutdown(5)] | json }}
  calls:
    - slsutil.renderer /srv/salt/calls.sls
