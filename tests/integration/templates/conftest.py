import json

import pytest


@pytest.fixture
def render_all(minion):
    """Renders many templates in one run. Gives the text of each, or an Exception with pinch's message."""

    def render(templates, **variables):
        arguments = [{"default_renderer": "jinja"}, *({name: value} for name, value in variables.items())]
        states = {
            str(number): {"module.run": [{"slsutil.renderer": [{"string": template}, *arguments]}]}
            for number, template in enumerate(templates)
        }
        results = minion.apply("#!json\n" + json.dumps(states), "-l", "quiet")
        return [
            result["changes"]["slsutil.renderer"] if result["result"] else Exception(result["comment"])
            for result in (results[name] for name in states)
        ]

    return render
