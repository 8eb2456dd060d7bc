"""match.data, which in Salt 3008 fails for want of data.getval."""


def test_it_asks_the_data_module(minion):
    minion.state("_modules/data.py", "def get(key, default=None):\n    return {'role': 'web'}.get(key, default)\n")
    minion.call("saltutil.sync_modules")
    assert [minion.call("match.data", target) for target in ("role:web", "role:db", "none:web")] == [True, False, False]
