disable:
  states:
    top.sls: "base: {'*': [main]}"
    web/site.sls: "site: test.nop"
  sls: "made: {cmd.run: [name: touch /scratch/made]}"
  calls:
    - state.disable highstate,main,web.*
    - state.apply
    - state.apply main
    - state.sls web.site
    - state.enable highstate,other
    - state.list_disabled

disabled-function:
  runs: [real]
  files: {/etc/salt/grains: "state_runs_disabled: [cmd.*]\n"}
  sls: |
    fine: test.nop
    made: {cmd.run: [name: touch /scratch/made]}
  differences:
    - at: [real > made, real > order, real > exit]
      reason: Salt leaves the state out in silence.
      matches: "currently disabled|made|^2$"
  ignore: [real > fine > __run_num__]

configured-dry-run:
  config: {test: true}
  sls: "made: {cmd.run: [name: touch /scratch/made]}"
  calls: [state.apply main, state.apply main test=False]

broken-pillar:
  pillar: "a: [unclosed"
  sls: "made: {cmd.run: [name: touch /scratch/made]}"
  calls: [--retcode-passthrough state.apply main]

conditions-and-disabled-requisites:
  runs: [real]
  config:
    global_state_conditions: {cmd: [G@kernel:Plan9], test.nop: [other, G@kernel:Linux]}
    disabled_requisites: [onchanges]
  sls: |
    made: {cmd.run: [name: touch /scratch/made]}
    allowed: test.nop
    unheld: {test.nop: [onchanges: [allowed]]}

request:
  sls: "made: {cmd.run: [name: touch /scratch/made]}"
  calls:
    - state.request main
    - state.run_request
    - state.check_request
