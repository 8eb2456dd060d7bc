dry-run-graph-and-requests:
  states:
    top.sls: "base: {'*': [site]}\n"
    site.sls: |
      /scratch/file:
        file.managed:
          - contents: text
      after:
        test.nop:
          - require: [/scratch/file]
    calls.sls: |
      {% set dry = salt.state.test('site') %}
      {% do salt.state.request('site') %}
      answers: {{ [
        dry.values() | sort(attribute='__run_num__') | map(attribute='result') | list, salt.state.check_request() | list,
        salt.state.clear_request(), salt.state.check_request(), salt.state.clear_cache(),
      ] | json }}
  calls:
    - slsutil.renderer /srv/salt/calls.sls
    - state.graph_highstate
  differences:
    - at: call 1 > return > answers > 4
      reason: pinch keeps no compiled highstate.
      pinch: []
