"""Seeded random patterns that Python's `re` accepts must match in pinch as they do there."""

import random
import re
import warnings

import pytest

ESCAPES = r"\A \Z \b \B \d \D \s \S \w \W \v \t \n \x41 \u00e9 \0 \101 \. \{ \# \- \1 (?#\)[) (?P=n)"
CLASSES = r"[ab] [^a] [[:alpha:]] [:a:] []a] [^]] [a-] [\w-] [\b] [\v] [#] [[] [.a.] [=a=] [a&&b] [\0-\101]"
ATOMS = [*"aab1 ,-:.^$|#\né}]{", *ESCAPES.split(), *CLASSES.split(), "[ ]", "\\ ", "# [ (* \\q\n"]
BRACES = ["{2}", "{1,2}", "{,2}", "{1,}", "{,}", "{}", "{a}", "{1,2}?", "{01}", "{1, 2}", "{ 1}", "{1 }", "{ ,2}"]
REPEATS = ["*", "+", "?", "*?", "+?", *BRACES]
OPENINGS = ["(", "(", "(?:", "(?P<n>", "(?=", "(?!", "(?<=", "(?<!", "(?i:", "(?x:", "(?-x:", "(?s:", "(?m:", "(?>"]
FLAGS = ["", "", "", "(?i)", "(?m)", "(?s)", "(?x)", "(?x)", "(?a)", "(?um)"]
SUBJECTS = ["", "aab A1\n", "a{1, 2}a{,}a{ 1}{}\n\nb\n", "é:l]-\x0b\t#,[ab.=&\x08 \r\n"]


def random_pattern(choose, depth=0, looks_behind=False):
    pattern = ""
    for _ in range(choose.randint(1, 3)):
        if depth < 2 and choose.random() < 0.25:
            opening = choose.choice(OPENINGS)
            pattern += opening + random_pattern(choose, depth + 1, looks_behind or "(?<" in opening) + ")"
        else:
            pattern += choose.choice(ATOMS)
        # In a lookbehind PCRE2 refuses to repeat an assertion, with an error.
        if not looks_behind and choose.random() < 0.3:
            pattern += choose.choice(REPEATS)
    return pattern


def marked_by_python(pattern):
    with warnings.catch_warnings(action="ignore"):
        try:
            return "~".join(re.sub(pattern, r"<\g<0>>", subject) for subject in SUBJECTS)
        except re.error:
            return None


@pytest.mark.parametrize("seed", [0, *(pytest.param(seed, marks=pytest.mark.soak) for seed in range(1, 8))])
def test_patterns_match_as_in_python(render_all, seed):
    choose = random.Random(seed)
    patterns = [choose.choice(FLAGS) + random_pattern(choose) for _ in range(2000)]
    expected = {pattern: marked for pattern in patterns if (marked := marked_by_python(pattern)) is not None}
    assert len(expected) > 1000
    template = "{{ subjects|map('regex_replace', %a, mark)|join('~') }}."
    texts = render_all([template % pattern for pattern in expected], subjects=SUBJECTS, mark=r"<\g<0>>")
    found = dict(zip(expected, texts, strict=True))
    wrong = [
        (pattern, marked, found[pattern]) for pattern, marked in expected.items() if found[pattern] != marked + "."
    ]
    assert not wrong, "\n".join(map(repr, wrong[:20]))
