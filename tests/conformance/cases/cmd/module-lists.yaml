disabled:
  config: {disable_modules: [cmdmod, hashutil], cmd_blacklist_glob: ["rm *"]}
  calls:
    - cmd.run true
    - hashutil.md5_digest a
    - test.echo a

whitelisted:
  config: {whitelist_modules: [test, state, saltutil, config]}
  runs: [real]
  sls: |
    command: {cmd.run: [name: echo a]}
    checked: {test.nop: [onlyif: "true"]}
    by-name: {module.run: [cmd.run: [echo a]]}
  differences:
    - at: real > checked > comment
      reason: Salt shows a traceback.
      pinch: "onlyif: 'cmd.retcode' is not available."

command-lines:
  config: {cmd_blacklist_glob: ["rm *"], cmd_whitelist_glob: ["rm *", "echo *"]}
  calls:
    - cmd.run 'echo a'
    - cmd.run 'rm -f /scratch/a'
    - cmd.run_all 'id'
