"""Where pillar differs from Salt's on purpose."""


def test_masking_can_be_turned_off(minion):
    minion.pillar("secret: {port: 1}")
    assert minion.call("pillar.get", "secret") == {"port": "**********"}
    minion.configure(pillar_mask_output=False)
    assert minion.call("pillar.get", "secret") == minion.call("pillar.item", "secret")["secret"] == {"port": 1}


def test_pillar_that_does_not_render_stops_a_run_before_its_first_state(minion):
    minion.pillar("password: hunter2\nother: [")
    minion.state("main.sls", f"{minion.work}/made: {{file.managed: [contents: x]}}")
    result = minion.run("--retcode-passthrough", "state.apply", "main")
    assert result.code == 5 and "line 2 of main.sls" in result.err
    assert "hunter2" not in result.out + result.err
    assert not (minion.work / "made").exists()


def test_a_long_chain_of_pillar_includes_is_refused(minion):
    minion.pillar("include: [p0]")
    for number in range(120):
        (minion.pillar_root / f"p{number}.sls").write_text(f"include: [p{number + 1}]")
    assert minion.call("pillar.raw")["_errors"] == ["The includes of SLS 'p99' nest more than 100 deep"]
