supervisord-processes:
  soak: true
  oracle: 3006
  systemd: true
  packages: [ruby, supervisor]
  setup: |
    define() { printf '[program:%s]\ncommand=sleep 1000\nstartsecs=0\n%b\n' "$1" "$2" >/etc/supervisor/conf.d/$1.conf; }
    until supervisorctl pid; do sleep 0.1; done
    define active ''
    define stopped autostart=false
    define pool 'autostart=false\nnumprocs=2\nprocess_name=%(process_num)d'
    define unwanted ''
    supervisorctl update
    define new autostart=false
    until supervisorctl status active unwanted | grep -c RUNNING | grep -q 2; do sleep 0.1; done
  inspect: supervisorctl status | awk '{ print $1, $2 }'
  sls: |
    active: supervisord.running
    stopped: supervisord.running
    pool:*: supervisord.running
    new: supervisord.running
    unwanted: supervisord.dead
  apply: state.apply main
  calls:
    - supervisord.restart active
    - supervisord.reread
  differences:
    - at: dry > active > result
      reason: supervisorctl exits with 3 while any program is stopped, and Salt then takes every program for unknown.
      pinch: true
    - at: ["* > active > comment"]
      reason: The same.
      matches: already running
    - at: ["* > active > changes > active"]
      reason: The same.
      absent: true
