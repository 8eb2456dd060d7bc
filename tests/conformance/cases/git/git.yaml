git:
  env:
    HOME: /tmp
    GIT_AUTHOR_NAME: a
    GIT_AUTHOR_EMAIL: a@example.org
    GIT_AUTHOR_DATE: "2020-01-01T00:00:00Z"
    GIT_COMMITTER_NAME: a
    GIT_COMMITTER_EMAIL: a@example.org
    GIT_COMMITTER_DATE: "2020-01-01T00:00:00Z"
  setup: |
    mkdir /srv/git && cd /srv/git
    commit() { echo $2 >$1/file; git -C $1 add file; git -C $1 commit -qm $2; }
    git init -q -b main origin
    commit origin one
    git -C origin tag v1
    git -C origin branch side
    for name in behind diverged forced dirty switched loosened; do git clone -q /srv/git/origin $name; done
    commit origin two
    commit diverged mine
    commit forced mine
    git clone -q /srv/git/origin edited
    echo edit | tee dirty/file edited/file
    mkdir occupied cluttered emptied && touch occupied/file cluttered/file emptied/file
    git config --global old.key value
    git config --global --add old.key gone
  inspect: |
    cat /tmp/.gitconfig /srv/git/bare/config || true
    for folder in /srv/git/*/.git; do
        cd $folder/..; pwd; git log -1 --format=%s || true; git --no-optional-locks status -sb
    done
  sls: |
    {% for name, arguments in [
      ('fresh', []), ('tagged', [{'rev': 'v1'}]), ('branched', [{'rev': 'side'}, {'branch': 'side'}]),
      ('behind', []), ('diverged', []), ('forced', [{'force_reset': true}]), ('dirty', []), ('edited', []),
      ('switched', [{'rev': 'side'}, {'branch': 'side'}]), ('occupied', []), ('unknown', [{'rev': 'nope'}]),
    ] %}
    {{ name }}:
      git.latest: {{ ([{'name': '/srv/git/origin'}, {'target': '/srv/git/' ~ name}] + arguments) | json }}
    {% endfor %}
    cloned:
      git.cloned:
        - name: /srv/git/origin
        - target: /srv/git/cloned
        - branch: side
    detached:
      git.detached: [name: /srv/git/origin, target: /srv/git/detached, rev: v1]
    loosened:
      git.detached: [name: /srv/git/origin, target: /srv/git/loosened, rev: main]
    /srv/git/bare:
      git.present: [shared: group]
    /srv/git/cluttered:
      git.present
    /srv/git/emptied:
      git.present: [bare: False, force: True]
    old.key:
      git.config_unset: [global: True, value_regex: ^gone]
    user.name:
      git.config_set:
        - value: Some One
        - global: True
    several.values:
      git.config_set:
        - multivar: [a, b]
        - repo: /srv/git/origin
  unforeseen: [switched]
  differences:
    - at: [dry > switched > result, dry > switched > comment]
      reason: Salt's dry run says that all is well, and its real run switches the branch.
      matches: ^(None$|New branch 'side' would be checked out)
