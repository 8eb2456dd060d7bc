# Small functions of many modules, in one run.
small-functions:
  config: {grains: {rack: {row: 4}}, mine_functions: {test.ping: [], no.such: []}}
  env: {GIVEN: value}
  pillar: "kind: large\n"
  files: {flagged: "text\n"}
  setup: |
    echo '1 2 * * * by hand' | crontab -
    echo 'demo demo/question string answer' | debconf-set-selections
    git init -q -b trunk /srv/repo
    export GIT_AUTHOR_DATE='2020-01-01T00:00Z' GIT_COMMITTER_DATE='2020-01-01T00:00Z'
    git -C /srv/repo -c user.name=a -c user.email=a@localhost commit -q --allow-empty -m first
  states:
    tree/file: text
    calls.sls: |
      answers: {{ [
        salt.cron.ls('root'), salt.debconf.get_selections().demo, salt.environ['items']().GIVEN,
        salt.git.current_branch('/srv/repo'), salt.git.revision('/srv/repo'), salt.git.revision('/srv/repo', short=True),
        salt.grains.fetch('rack:row'), salt.grains.fetch('none', 1), salt.pillar.fetch('kind'), salt.pillar.data().keys() | list,
        salt.log.info('a'), salt.log.critical('b'), salt.log.exception('c'),
        salt.sysctl.default_config(), salt.sys.reload_modules(),
        salt.sys.list_renderers('jinj*'), salt.sys.state_doc('test.nop') | list,
        salt.test.get_opts().id, salt.test.outputter([1]), salt.test.providers().pkg, salt.test.rand_sleep(0),
        salt.test.rand_str(hash_type='md5') | length, salt.test.versions_information()['Salt Version'].Salt[:4],
        salt.test.versions().splitlines()[0], salt.test.versions_report().splitlines()[0],
        'rack' in salt.grains.ls(), salt.mine.valid(), salt.sys.state_argspec('test.nop')['test.nop'].args,
        salt.cp.cache_master() | length, salt.cp.list_minion() | length,
        salt.file.chattr('/scratch/flagged', operator='add', attributes='d'),
        'd' in salt.file.lsattr('/scratch/flagged')['/scratch/flagged'],
      ] | json }}
  calls:
    - slsutil.renderer /srv/salt/calls.sls
