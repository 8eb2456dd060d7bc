"""Random templates that use only what Salt leaves as Jinja2 has it. Most are well typed, so that most render."""

import random

STRINGS = ["", "a", "Ab c", " pad ", "é-Ü", "x,y,,z", "1", "2.5", "<&>", "it's", "l1\nl2", "a-b cd-ef gh", "%s"]
VARIABLES = {"i": 3, "f": 2.5, "s": "Text é", "l": [2, 0, 1], "w": ["b", "A", "c"], "d": {"k": 1, "j": 0}}

# In a form, $ and a letter stand for an expression of a kind: integer, float, string, list of integers, words, dict,
# boolean, or any.
FORMS = {
    "i": """i ; $i + $i ; $i - $i ; $i * 2 ; $i // $i ; $i % $i ; -$i ; $i|abs ; $s|length ; $l|length ; $l|sum
        ; $s|int ; $f|int ; $l[$i] ; $l|first ; $l|last ; $d.k ; $d.get($s, $i) ; $s.find($s) ; $s.count($s)
        ; $s|wordcount ; $i if $b else $i ; $i or $i ; $l.count($i) ; $i|round(-1) ; nothing|default($i) ; ns.n""",
    "f": """f ; $i / $i ; $f + $i ; $f * $f ; $f // $i ; $f % $f ; $f|round($i) ; $s|float ; $f|abs ; $i ** -1
        ; $f|round(1, 'floor') ; 0.1 ; 1e15 ; -2.675""",
    "s": """s ; $s ~ $a ; $s + $s ; $s * 2 ; $s[$i] ; $s[$i:] ; $s[:$i] ; $s[::-2] ; $s|upper ; $s|lower ; $s|title
        ; $s|capitalize ; $s|trim ; $s|center($i + 6) ; $s|replace($s, $s) ; $s|indent($i, $b, $b) ; $a|string
        ; $s|truncate($i + 5, $b, leeway=0) ; $s|wordwrap($i|abs + 1, $b) ; $s|e ; $s|safe ; $s|urlencode ; $s|reverse
        ; $s|striptags ; $w|join($s) ; $l|join ; $s.join($w) ; $s.strip($s) ; $s.title() ; $s.zfill($i) ; $s.swapcase()
        ; $s.rjust($i + 4) ; $s.replace($s, $s, $i) ; '%s|%5s' % ($a, $s) ; '%03d %.1f %r' % ($i, $f, $s) ; $w|first
        ; '{}:{:>6}:{:+.2e}:{:,}'.format($a, $s, $f, $i) ; '{:.4}|{:08.2f}'.format($f, $f) ; '%s'|format($a)
        ; $s if $b ; $s and $s ; $s|default($s, true) ; $a|pprint ; $f|filesizeformat ; m($a) ; m($a, b=$s) ; ns.t""",
    "l": """l ; [] ; [$i, $i] ; [$i, $i, $i] ; $l + $l ; $l[$i:$i] ; $l[::-1] ; range($i)|list ; $l|sort
        ; $l|reverse|list ; range($i, $i, 2)|list ; $l|select('odd')|list ; $l|reject('gt', $i)|list
        ; $w|map('length')|list ; $d.values()|list ; $l|batch(2, 0)|first ; $l|slice(2)|list|last
        ; $l|map('abs')|select|list""",
    "w": """w ; [$s, $s] ; $s.split() ; $s.split($s) ; $s.rsplit(none, $i) ; $s.splitlines($b) ; $s|list
        ; $w|sort($b, $b) ; $d|list ; $w|map('upper')|list ; $s.partition($s)|list ; $w|select|list
        ; $d|dictsort|map('first')|list""",
    "d": """d ; {} ; {'k': +$i, $s: +$i} ; dict(k=+$i) ; dict($d, z=+$i) ; $d.copy()
        ; dict($d|dictsort(by='value'))""",
    "b": """true ; false ; $i < $i ; $i <= $f < $i ; $s == $s ; $a != $a ; $s > $s ; $l < $l ; $s in $s ; $i in $l
        ; $s not in $d ; not $a ; $b and $b ; $b or $b ; $i is odd ; $a is string ; $a is number ; $a is sequence
        ; $a is not mapping ; $a is defined ; $s is lower ; $s.startswith($s) ; $s.isdigit() ; $i is divisibleby 2""",
    "a": "$i ; $f ; $s ; $s ; $l ; $w ; $d ; $b ; none ; ($i, $s) ; $d.items()|list ; v ; nothing",
}
CHOICES = {kind: [form.strip() for form in forms.split(" ; ")] for kind, forms in FORMS.items()}

# Between < and > stands a tag, and $_ is a body.
STATEMENTS = [
    "<if $a>$_<endif>",
    "<if $b>$_<elif $b>$_<else>$_<endif>",
    "<for i in $l>$_<endfor>",
    "<for s in $w if $b>{{ loop.index }}{{ loop.last }}$_<else>$_<endfor>",
    "<for s, i in $d.items()><if $b><continue><endif>$_<if $b><break><endif><endfor>",
    "<set v = $a>",
    "<set i, s = $i, $s>",
    "<set s>$_<endset>",
    "<set ns.n = ns.n + $i>",
    "<set ns.t = ns.t ~ $s>",
    "<do seen.append($a)>{{ seen }}",
    "<with i = $i, v = i>$_<endwith>",
    "<filter upper|trim>$_<endfilter>",
    "<call(v) around($a)>$_<endcall>",
    "<raw> {{ x }} <endraw>",
    "<macro m(a, b=$s)>{{ a }}{{ b }}{{ varargs }}<endmacro>",
]
PRELUDE = (
    "{% set ns = namespace(n=0, t='') %}{% set seen = [] %}{% set v, i, s = 'v', i, s %}"
    "{% macro m(a, b='b') %}{{ a }}{{ b }}{% endmacro %}{% macro around(x) %}({{ caller(x) }}){% endmacro %}"
)
TEXTS = ["x", " ", "\n", "  \n  ", "\t", "é \r\n", "\n\n", "{# note #}", "{#- note -#}", "{ % }"]


class Generator:
    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)

    def fill(self, form: str, depth: int) -> str:
        first, *rest = form.split("$")
        return first + "".join(self.part(piece[0], depth) + piece[1:] for piece in rest)

    def part(self, kind: str, depth: int) -> str:
        if kind == "_":
            return self.body(depth - 1)
        if kind in "is" and (depth <= 0 or self.random.random() < 0.3):
            return f"({self.random.randint(-2, 4)})" if kind == "i" else repr(self.random.choice(STRINGS))
        form = self.random.choice(CHOICES[kind]) if depth > 0 else CHOICES[kind][0]
        # Without its parentheses, an expression tests the operators' precedence.
        text = self.fill(form, depth - 1)
        return f"({text})" if self.random.random() < 0.97 else text

    def tags(self, form: str) -> str:
        signs = ["", "", "", "-", "+"]
        pieces = form.replace(">", "<").split("<")
        return "".join(
            f"{{%{self.random.choice(signs)} {piece} {self.random.choice(signs[:4])}%}}"
            if number % 2
            else piece + self.random.choice(["", "", *TEXTS])
            for number, piece in enumerate(pieces)
        )

    def body(self, depth: int) -> str:
        pieces = []
        for _ in range(self.random.randint(1, 3)):
            if depth > 0 and self.random.random() < 0.5:
                pieces.append(self.fill(self.tags(self.random.choice(STATEMENTS)), depth))
            else:
                left, right = self.random.choice(["", "", "-"]), self.random.choice(["", "", "-"])
                pieces.append(f"{{{{{left} {self.part('a', 3)} {right}}}}}{self.random.choice(TEXTS)}")
        return "".join(pieces)

    def template(self) -> str:
        return f"{PRELUDE}[{self.body(2)}]"
