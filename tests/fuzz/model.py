"""A program, in a form that is no language's own. Nodes compare by identity."""

from dataclasses import dataclass, fields, replace

INT, FLOAT, BOOL = "int", "float", "bool"
LIST = "list"
"""Of ints. It is a value: `push` and `put` give a new one, which is assigned to the old name."""
ENTRY = "entry"
"""The function that is called from outside."""

COMPARISONS = ("==", "!=", "<", "<=", ">", ">=")
DIVISIONS = ("/", "%", "divui", "remui")

node = dataclass(frozen=True, eq=False)


class Node:
    pass


class Expression(Node):
    type: str


class Statement(Node):
    pass


@node
class Constant(Expression):
    value: int | float | bool

    @property
    def type(self):
        return {int: INT, float: FLOAT, bool: BOOL}[type(self.value)]


@node
class Variable(Expression):
    name: str
    type: str = INT


@node
class Operation(Expression):
    """Only the core reads the policies: `failure` is for a zero divisor or a bad index."""

    name: str
    operands: tuple
    type: str = INT
    overflow: str = "trap"
    failure: str = "trap"


@node
class Choice(Expression):
    """Only the side that is taken runs. `and` and `or` are choices too."""

    condition: Expression
    if_true: Expression
    if_false: Expression

    @property
    def type(self):
        return self.if_true.type


@node
class Call(Expression):
    """A call that is `caught` gives zeros if its callee stops."""

    callee: str
    arguments: tuple
    caught: bool = False
    type = INT


@node
class Probe(Expression):
    """A hole for a check at the very edge of what `subject` is seen to be. See `probes`."""

    subject: Expression
    other: Expression | None = None
    type: str = BOOL


@node
class Let(Statement):
    """With several names, the value is a call."""

    names: tuple
    value: Expression


@node
class Assign(Statement):
    name: str
    value: Expression


@node
class If(Statement):
    condition: Expression
    if_true: tuple
    if_false: tuple = ()


@node
class While(Statement):
    """If `shortcut` holds, the loop is entered at `step`, which makes it irreducible."""

    condition: Expression
    body: tuple
    step: tuple = ()
    shortcut: Expression | None = None


@node
class For(Statement):
    name: str
    start: Expression
    end: Expression
    body: tuple
    step: Expression | None = None
    inclusive: bool = False


@node
class Jump(Statement):
    """`break` or `continue`."""

    word: str


@node
class Return(Statement):
    values: tuple


@node
class Log(Statement):
    value: Expression


@node
class Require(Statement):
    """A contract's clause, or in the core a statement. Of kind "fail" it is a `check.fail`."""

    kind: str
    condition: Expression
    failure: str = "trap"


@node
class Parameter(Node):
    name: str
    type: str = INT
    where: Require | None = None


@node
class Function(Node):
    """Its results are ints, which `post` knows as `r0` and `r1`."""

    name: str
    parameters: tuple
    pre: tuple
    body: tuple
    result: Return
    post: tuple = ()

    def result_names(self):
        return [f"r{index}" for index in range(len(self.result.values))]


@node
class Program(Node):
    language: str
    """The file extension."""
    functions: tuple
    width: int = 64
    depth_limit: int | None = None
    fuel: int = 500
    """In operations and loop turns. A call costs ten, so no run nears a language's depth limit."""
    style: int = 0
    """Unless it is 0, it picks among spellings that mean the same, such as a variable in a box."""

    @property
    def entry(self):
        return self.functions[-1]

    def function(self, name):
        return {it.name: it for it in self.functions}[name]


def limits(width):
    return -(1 << width - 1), (1 << width - 1) - 1


def children(parent):
    """Each field that holds a node or a tuple of them, with its name."""
    for field in fields(parent):
        held = getattr(parent, field.name)
        if isinstance(held, Node) or (isinstance(held, tuple) and field.name != "names"):
            yield field.name, held


def walk(tree):
    if isinstance(tree, Node):
        yield tree
    for part in tree if isinstance(tree, tuple) else [held for _, held in children(tree)]:
        yield from walk(part)


def rebuilt(tree, change=lambda it: it):
    """A copy in which no node stands twice, with `change` applied to each from the top down."""
    if isinstance(tree, tuple):
        return tuple(rebuilt(it, change) for it in tree)
    tree = change(tree)
    return replace(tree, **{name: rebuilt(held, change) for name, held in children(tree)})


def expression(value):
    return value if isinstance(value, Expression) else Constant(value)


def compare(relation, left, right):
    return Operation(relation, (expression(left), expression(right)), BOOL)


def both(left, right):
    return Choice(left, right, Constant(False))


def either(left, right):
    return Choice(left, Constant(True), right)


def negated(condition):
    return Operation("not", (condition,), BOOL)
