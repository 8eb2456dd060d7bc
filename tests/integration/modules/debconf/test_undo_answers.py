"""Undo of answers, as the real debconf sees it."""


def test_an_answer_comes_back_and_a_new_question_goes(root, root_minion):
    root.sh("echo 'demo demo/old string one two' | debconf-set-selections")
    before = root.sh("debconf-show demo")
    data = "{demo/old: {type: string, value: other}, demo/new: {type: boolean, value: true}}"
    assert len(root_minion.apply(f"demo: {{debconf.set: [data: {data}]}}")["demo"]["changes"]) == 2
    assert root_minion.call("pinch.undo")["refused"] == {}
    assert root.sh("debconf-show demo") == before
