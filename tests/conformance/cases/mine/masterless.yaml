mine-and-events:
  config:
    mine_functions:
      test.ping: []
      greeting: [{mine_function: test.echo}, hi, {allow_tgt: "web*"}]
  sls: |
    {% set before = salt['mine.get']('*', 'greeting') %}
    {% do salt['mine.update']() %}
    {% do salt['mine.send']('test.echo', 'sent') %}
    {% do salt['mine.delete']('test.ping') %}
    {% set seen = [
      before,
      salt['mine.get']('test-*', 'greeting'),
      salt['mine.get']('other', 'greeting'),
      salt['mine.get']('id:test-minion', ['greeting', 'test.echo', 'test.ping'], tgt_type='grain'),
      salt['mine.flush'](),
      salt['mine.get']('*', 'greeting'),
      salt['publish.publish']('*', 'test.ping'),
      salt['event.fire_master']({}, 'tag'),
      salt['key.finger'](),
    ] %}
    seen:
      test.succeed_without_changes:
        - name: {{ seen | json | yaml_dquote }}
    my/tag:
      event.send:
        - data: {a: 1}
    my/watching/tag:
      event.wait:
        - watch:
          - event: my/tag
    my/quiet/tag: event.wait
  runs: [dry, real]
  differences:
    - at: real > my/tag > comment
      reason: Salt says "Event fired" of an event that it could not send.
      matches: there is no master
    - at: [real > my/tag > changes > tag, real > my/tag > changes > data]
      reason: An event that was not sent is no change.
      absent: true
  unforeseen: true
