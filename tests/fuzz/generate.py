"""Makes a random function from a seed, by filling the holes of the forms in `grammar.py`.

`<int>` is an expression of that type, and `<int i>` one that may use `i`. `$int` is a variable.
`<block>`, `<loop>` and `<jump>` are statements. `#` is a number that no other statement has.
"""

import random
import re
import textwrap

import grammar

PARAMETERS = "a, b, x, y, s, n"
# Before 3.11.4, CPython stores these in the wrong order.
SAME_TARGETS = re.compile(r"^(\w+), \1 =")
HOLE = re.compile(r"<([a-z]+)((?: [a-z])*)>|\$([a-z]+)")
BOUND_TYPES = {"i": "int", "j": "int", "f": "float", "c": "str", "o": "body"}
DEEPEST_BLOCK = 2


def generate(seed):
    """The source of a global `kept`, and of a function `case` that takes `PARAMETERS`.

    Of every 5,000 seeds, the fourth thousand have loops for threads to share, and the fifth use NumPy.
    """
    thousand = seed // 1000 % 5
    return Function(random.Random(seed), has_heavy_laps=thousand == 3, has_arrays=thousand == 4).source()


class Function:
    def __init__(self, rng, has_heavy_laps, has_arrays):
        self.rng = rng
        self.has_heavy_laps = has_heavy_laps
        self.expressions = dict(grammar.EXPRESSIONS)
        simple, compound = grammar.SIMPLE_STATEMENTS, grammar.COMPOUND_STATEMENTS
        # A few forms, used often, meet each other more than all of them would.
        self.simple, self.compound = rng.sample(simple, 12), rng.sample(compound, 5)
        if has_arrays:
            for kind, more in grammar.ARRAY_EXPRESSIONS.items():
                self.expressions[kind] = self.expressions.get(kind, []) + more
            self.simple[3:] = rng.sample(grammar.ARRAY_STATEMENTS, 9)
            self.compound[3:] = rng.sample(grammar.ARRAY_LOOPS, 2)
        self.kept = rng.choice(sorted(grammar.KEPT))
        self.variables = {self.kept: ["kept"]}
        self.prologue = []
        self.unfinished = set()
        self.statements = 0

    def source(self):
        if self.has_heavy_laps:
            body = [self.statement(0, (), False, self.rng.choice(grammar.HEAVY_LOOPS))]
        else:
            body = [self.statement(0, (), False) for _ in range(self.rng.randint(2, 4))]
        # What is not returned may be optimized away, or never be allocated.
        names = [name for kind in self.variables.values() for name in kind if self.rng.random() < 0.85]
        result = ", ".join(f"({', '.join(names[at : at + 4])},)" for at in range(0, len(names), 4))
        lines = "\n".join(["global kept", *self.prologue, *body, f"return {result}"])
        lines = lines.replace("nonlocal kept", "global kept")
        return (
            f"kept = {grammar.KEPT[self.kept]}\ndef case({PARAMETERS}):\n{textwrap.indent(lines, '    ')}\n"
        )

    def statement(self, depth, bound, in_loop, form=None):
        self.statements += 1
        is_compound = depth < DEEPEST_BLOCK and self.rng.random() < 0.55 / (depth + 1)
        form = form or self.rng.choice(self.compound if is_compound else self.simple)
        lines = []
        for line in form.replace("#", str(self.statements)).split("\n"):
            hole = HOLE.fullmatch(line.strip())
            if not hole:
                lines.append(self.fill(line, self.rng.choice([1, 1, 2, 2, 3]), bound))
                continue
            if hole[1] == "jump":
                inner = [self.jump(bound, in_loop)]
            else:
                scope = (*bound, *hole[2].split()), in_loop or hole[1] == "loop"
                inner = [self.statement(depth + 1, *scope) for _ in range(self.rng.randint(1, 2))]
            lines.append(textwrap.indent("\n".join(inner), line[: line.index("<")]))
        return "\n".join(lines)

    def jump(self, bound, in_loop):
        jumps = ["return <any>", "raise Failure(<int>)", *["break", "continue"] * 3 * in_loop]
        return self.fill(self.rng.choice(jumps), 1, bound)

    def fill(self, form, depth, bound):
        def replace(hole):
            if hole[3]:
                return self.variable(hole[3])
            if hole[1] in grammar.TOKENS:
                return self.rng.choice(grammar.TOKENS[hole[1]])
            if hole[1] == "heavy":
                return self.fill(self.rng.choice(grammar.HEAVY), depth - 1, bound)
            if hole[1] == "slice":
                return self.fill(self.rng.choice(grammar.SLICES), depth - 1, bound)
            return f"({self.expression(hole[1], depth, (*bound, *hole[2].split()))})"

        return SAME_TARGETS.sub(r"_, \1 =", HOLE.sub(replace, form))

    def expression(self, kind, depth, bound):
        choices = self.expressions.get(kind)
        if choices and depth > 0 and self.rng.random() < 0.75:
            # Python forbids `:=` in parts of a comprehension, and a lambda would take it as its own.
            form = self.rng.choice(choices)
            return self.fill(form.replace("$int := ", "") if bound else form, depth - 1, bound)
        names = [name for name in bound if BOUND_TYPES[name] == kind] * 2 + self.variables.get(kind, [])
        if names and self.rng.random() < 0.65:
            return self.rng.choice(names)
        if kind in grammar.LEAVES:
            return self.rng.choice(grammar.LEAVES[kind])
        return self.fill(choices[0], 0, bound)

    def variable(self, kind):
        names = self.variables.setdefault(kind, [])
        if names and (len(names) == 3 or kind in self.unfinished or self.rng.random() < 0.7):
            return self.rng.choice(names)
        depth = 0 if kind in self.unfinished else 1
        self.unfinished.add(kind)
        value = self.expression(kind, depth, ())
        self.unfinished.discard(kind)
        names.append(f"{kind}_{len(names)}")
        self.prologue.append(f"{names[-1]} = {value}")
        return names[-1]
