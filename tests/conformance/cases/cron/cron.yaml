cron:
  setup: |
    useradd worker
    useradd whole
    crontab - <<END
    MAILTO=me
    0 0 * * * by hand
    # Lines below here are managed by Salt, do not edit
    OLD=1
    GONE=1
    # why SALT_CRON_IDENTIFIER:same
    1 2 * * * same
    # SALT_CRON_IDENTIFIER:moved
    1 2 * * * old command
    3 4 * * * unnamed
    1 1 * * * twice
    2 2 * * * twice
    # SALT_CRON_IDENTIFIER:gone
    5 6 * * * gone
    END
  inspect: crontab -l; crontab -l -u worker || true; crontab -l -u whole || true
  states:
    table: "0 0 * * * {{ 'rendered' }}\n"
  sls: |
    new command:
      cron.present:
        - identifier: moved
        - minute: '*/5'
        - dayweek: MON
    same:
      cron.present:
        - minute: random
        - hour: 2
    unnamed:
      cron.present:
        - minute: 3
        - hour: 4
    echo 'a  b' > /dev/null:
      cron.present:
        - user: worker
        - hour: 3
        - comment: "two\nlines"
        - commented: True
    twice:
      cron.present:
        - minute: 9
    at-boot:
      cron.present:
        - special: '@reboot'
    gone:
      cron.absent
    never:
      cron.absent
    OLD:
      cron.env_present:
        - value: two
    NEW:
      cron.env_present:
        - value: a b
    GONE:
      cron.env_absent
    salt://table:
      cron.file:
        - user: whole
        - template: jinja
  runs: [dry, real, second]
  calls:
    - cron.list_tab root
  differences:
    - at: dry > salt://table > comment
      reason: Salt puts the diff here, and not among the changes.
      pinch: Crontab for user whole is set to be updated
    - at: [dry > salt://table > changes, real > salt://table > changes]
      reason: Salt reports on its temporary file.
      pinch: {diff: "--- \n+++ \n@@ -0,0 +1 @@\n+0 0 * * * rendered\n"}
