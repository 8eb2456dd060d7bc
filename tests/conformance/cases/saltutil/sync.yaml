every-kind:
  setup: |
    for kind in beacons engines executors log_handlers matchers output pillar proxy renderers returners sdb serializers states utils; do
        mkdir -p /srv/salt/_$kind
        echo '"""Nothing."""' >/srv/salt/_$kind/own_$kind.py
    done
  inspect: find /var/cache/salt/minion/extmods -name '*.py' 2>/dev/null | sort
  unforeseen: true
  sls: |
    beacons: saltutil.sync_beacons
    renderers: saltutil.sync_renderers
    returners: saltutil.sync_returners
    states: saltutil.sync_states
    utils: saltutil.sync_utils
  states:
    calls.sls: |
      answers: {{ [
        salt.saltutil.sync_beacons(refresh=False), salt.saltutil.sync_engines(refresh=False),
        salt.saltutil.sync_executors(refresh=False), salt.saltutil.sync_log_handlers(refresh=False),
        salt.saltutil.sync_matchers(refresh=False), salt.saltutil.sync_output(refresh=False),
        salt.saltutil.sync_outputters(refresh=False), salt.saltutil.sync_pillar(refresh=False),
        salt.saltutil.sync_proxymodules(refresh=False), salt.saltutil.sync_renderers(refresh=False),
        salt.saltutil.sync_sdb(), salt.saltutil.sync_serializers(refresh=False),
        salt.saltutil.sync_utils(refresh=False),
      ] | json }}
  runs: [real]
  calls:
    - slsutil.renderer /srv/salt/calls.sls
