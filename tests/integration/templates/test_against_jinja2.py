"""Seeded random templates must render as in Python's Jinja2, or fail where it fails."""

import warnings

import jinja2
import jinja2.sandbox
import pytest

from integration.templates.template_generator import VARIABLES, Generator

SETTINGS = [{}, {"trim_blocks": True}, {"lstrip_blocks": True, "trim_blocks": True, "newline_sequence": "\r\n"}]


def with_jinja2(template, settings):
    # Its optimizer loses the safety of Markup and the sign of a power's base when it folds constants.
    environment = jinja2.sandbox.SandboxedEnvironment(
        undefined=jinja2.StrictUndefined,
        extensions=["jinja2.ext.do", "jinja2.ext.loopcontrols"],
        optimized=False,
        **settings,
    )
    try:
        with warnings.catch_warnings(action="ignore"):
            return environment.from_string(template).render(**VARIABLES)
    except Exception as error:
        return error


def compare(minion, render_all, seed, count):
    settings = SETTINGS[seed % len(SETTINGS)]
    minion.configure(jinja_env=settings)
    generator = Generator(seed)
    templates = [generator.template() for _ in range(count)]
    rendered = 0
    for template, ours in zip(templates, render_all(templates, **VARIABLES), strict=True):
        theirs = with_jinja2(template, settings)
        if isinstance(theirs, jinja2.TemplateAssertionError):
            continue  # an unknown filter, which pinch refuses only when it is reached
        if isinstance(theirs, Exception):
            assert isinstance(ours, Exception), f"{template!r} must fail with {theirs!r}"
        else:
            assert ours == theirs, repr(template)
            rendered += 1
    assert rendered > count / 3


@pytest.mark.parametrize("seed", range(3))
def test_random_templates(minion, render_all, seed):
    compare(minion, render_all, seed, 300)


@pytest.mark.soak
@pytest.mark.parametrize("seed", range(3, 15))
def test_many_random_templates(minion, render_all, seed):
    compare(minion, render_all, seed, 1000)
