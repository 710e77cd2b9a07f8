"""Random trees, lists and stacks, in `release` and in the interpreter.

`python -m tests.fuzz.linked FIRST COUNT` compares that many seeds of each family. With
`NEWEL_DEBUG_HEAP=1`, each compiled call also says how many objects it has leaked.
"""

from .loop_nests import Writer, main


class _Keyed(Writer):
    reference = "interp"

    def ways(self, left, right, equal):
        """The three outcomes of a comparison, as pairs of a test and an action, in some order."""
        tests = [
            (self.pick(["x < key", "x < key", "key > x", "x <= key"]), left),
            (self.pick(["x > key", "x > key", "key < x", "x >= key"]), right),
            ("x == key", equal),
        ]
        self.random.shuffle(tests)
        return tests

    def inputs(self):
        for size in (0, 1, 2, 5, 12, 40, 40):
            yield size, self.pick([1, 7, 48271]), self.pick([3, 11, 101, 101, 2**62])


class Trees(_Keyed):
    """Values that are rebuilt along a path, while older versions may still be held."""

    language = "ssp"

    def choice(self, *actions):
        (a, first), (b, second), (_, third) = self.ways(*actions)
        return f"if {a} then {first} else if {b} then {second} else {third}"

    def program(self):
        key = self.pick(["key", "key", "key", "key + 1", "key * x"])
        insert = self.choice(
            self.pick(["Node{left: put(left, x), key, right}"] * 5 + ["put(left, x)"]),
            f"Node{{left, key: {key}, right: put(right, {self.pick(['x', 'x', 'x - 1'])})}}",
            self.pick(["t", "left", "Node{left: right, key, right: left}", "Leaf"]),
        )
        find = self.choice(
            "find(left, x)",
            f"find(right, {self.pick(['x', 'x', 'key'])})",
            self.pick(["t", "left"]),
        )
        kept = self.pick(
            ["Cons{head, tail: sift(tail, x)}", "Cons{head: head * x, tail: sift(tail, head)}"]
        )
        other = self.pick(
            ["sift(tail, x)", "Cons{head: x, tail: l}", "tail", "Cons{head: x, tail}"]
        )
        return f"""
type Tree = Leaf | Node{{left: Tree, key: Int, right: Tree}}{self.pick(["", "", " | Tip{n: Int}"])}
type Chain = Nil | Cons{{head: Int, tail: Chain}}

fn put(t: Tree, x: Int) -> Tree
= match t
| Node{{left, key, right}} => {self.pick(["", "", "turn"])}({insert})
| _ => Node{{left: Leaf, key: x, right: Leaf}}

fn turn(t: Tree) -> Tree
= match t
| Node{{left, key, right}} if key % 3 == 0 => Node{{left: right, key, right: left}}
| _ => t

fn find(t: Tree, x: Int) -> Tree
= match t
| Node{{left, key, right}} => {find}
| _ => t

fn sift(l: Chain, x: Int) -> Chain
= match l
| Nil => Cons{{head: x, tail: Nil}}
| Cons{{head, tail}} => if {self.pick(["head < x", "head % 3 != 0"])} then {kept} else {other}

fn f(n: Int, step: Int, most: Int) -> Unit ! log, div
= do
  var tree = Leaf
  var old = Leaf
  var chain = Nil
  var saved = Nil
  var x = 5
  for i in 0..n
    x := (x * step + i) % most
    tree := put({self.pick(["tree"] * 5 + ["find(tree, x + 1)"])}, x)
    chain := sift(chain, x)
    if i % {self.pick("379")} == 2 then old := {self.pick(["tree", "find(tree, x)", "put(old, i)"])}
    if i % {self.pick("379")} == 1 then saved := chain
  log("{{tree}} {{old}} {{find(tree, 5)}} {{chain}} {{saved}}")
"""


class Links(_Keyed):
    """Cells that are cut off or replaced after a walk, or during it, and a stack of numbers."""

    language = "nyash"

    def choice(self, *actions):
        (a, first), (b, second), (_, third) = self.ways(*actions)
        return f"if {a} {{ {first} }} else if {b} {{ {second} }} else {{ {third} }}"

    def program(self):
        def step(side):
            return self.pick(
                [
                    *[f"above = node\n node = node.{side}"] * 4,
                    f"node = node.{side}",
                ]
            )

        left, right = step("left"), step("right")
        if self.random.random() < 0.4:
            left, right = (
                f"if node.{it} == null {{ {end} }}\n node = node.{it}"
                for it in ("left", "right")
                for end in [self.pick(["break", f"node.{it} = new Node(x)\n return node"])]
            )
        equal = self.pick(["break", "break", "return node", "node.left = null\n break"])
        after = self.pick(
            [
                "if x < above.key { above.left = new Node(x) } else { above.right = new Node(x) }",
                "if x < above.key { above.left = new Node(x) } else { above.right = new Node(x) }",
                "if x % 5 == 0 { root.left = null } else { above.right = new Node(x) }",
                "above.left = new Node(x)\n above.left.right = node",
            ]
        )
        grown = self.choice(
            "node.left = grow(node.left, x)",
            f"node.{self.pick(['right', 'right', 'left'])} = grow(node.right, {self.pick('x9')})",
            self.pick(["node.key = x", "return node.left", "return new Node(x)"]),
        )
        uses = [
            *["stack.push(x)"] * 3,
            "stack.push(stack.pop() + i)",
            "if stack.length() > 2 { total += stack.pop() }",
            "stack[x % stack.length()] = i",
            "total += stack[i % 4]",
            "held.push(found)",
            *["pair = new Pair(pair.b, (pair.a + x) % 1000)"] * 2,
            "if x % 3 == 0 { older = pair }\n pair = new Pair(older.a + 1, i)",
            "if x % 2 == 0 { older = pair }\n pair.a = i",
            "loop k in 0..3 { if stack[k % stack.length()] > 2 { total += k } }",
            "if held.length() > 1 { held[0] = held.pop() }",
        ]
        body = "\n".join(self.random.choices(uses, k=4))
        return f"""box Node {{
    init {{ key, left, right }}
    birth(key) {{ me.key = key }}
}}

box Pair {{
    init {{ a, b }}
    birth(a, b) {{
        me.a = a
        me.b = b
    }}
}}

function visit(root, x) {{
    local node = root, above = root
    loop node != null {{
        local key = node.key
        {self.choice(left, right, equal)}
    }}
    {after}
    return {self.pick(["node", "above"])}
}}

function grow(node, x) {{
    if node == null {{ return new Node(x) }}
    local key = node.key
    {grown}
    return node
}}

function text(node) {{
    return node == null ? "." : "(" + text(node.left) + node.key + text(node.right) + ")"
}}

function f(n, step, most) {{
    local root = new Node(6), x = 5, total = 0, stack = [1, 2, 3], held = []
    local pair = new Pair(1, 2), older = new Pair(3, 4), tree = null
    loop i in 0..n {{
        x = (x * step + i) % most & 1023
        local found = visit(root, x)
        tree = grow(tree, x)
        {body}
        if found != null {{ total += found.key % 1000 }}
    }}
    loop i in 0..stack.length() {{ total += stack[i] % 1000 }}
    loop i in 0..held.length() {{ print(text(held[i])) }}
    print([text(root), text(tree), total, pair.a, pair.b, older.a, older.b])
}}
f(40, 48271, 101)
"""


class Forests(Writer):
    """Trees that are built, read and dropped, unless a part is kept, shared or changed."""

    language = "nyash"
    reference = "interp"

    def program(self):
        made = self.pick(
            [
                *["return new Node(grow(n - 1, x * 3), x, grow(n - 2, x + 1))"] * 4,
                "local both = grow(n - 1, x * 5)\n return new Node(both, x, both)",
                "local l = grow(n - 1, x)\n if x % 3 == 0 { return l }\n return new Node(l, n, l)",
                "local l = grow(n - 1, x + 1)\n return new Node(x % 2 == 0 ? l : null, x, null)",
                "local t = new Node(grow(n - 1, x), x, null)\n t.left = grow(n - 2, x)\n return t",
                "local t = null\n loop i in 0..n * 99 { t = new Node(null, i + x, t) }\n return t",
            ]
        )
        used = self.pick(
            [
                *["total += weigh(tree)"] * 3,
                "if i % 2 == 0 { total += weigh(tree) }",
                "total += weigh(grow(i, 2)) + weigh(tree)",
                "loop tree != null { total += tree.key % 9\n tree = tree.right }",
                "if tree != null { tree.key = 5 }\n total += weigh(tree)",
                "if tree != null { tree.left = kept }\n total += weigh(tree)",
                "total += weigh(kept)\n if tree != null { kept = tree.left }",
                "total += weigh(kept)\n kept = last(tree)",
            ]
        )
        return f"""box Node {{
    init {{ left, key, right }}
    birth(left, key, right) {{ me.left = left; me.key = key; me.right = right }}
}}

function grow(n, x) {{
    if n < 1 {{ return {self.pick(["null", "new Node(null, x, null)"])} }}
    {made}
}}

function weigh(node) {{
    return node == null ? 1 : (weigh(node.left) * 3 + node.key % 100 + weigh(node.right)) % 10007
}}

function last(node) {{
    return node == null || node.right == null ? node : last(node.right)
}}

function f(n, x) {{
    local total = 0, kept = grow(2, 1)
    loop i in 0..n {{
        local tree = grow(i, x + i)
        {used}
    }}
    print([total, weigh(kept)])
}}
f(9, 1)
"""

    def inputs(self):
        yield from ((0, 1), (3, 2), (9, 7), (12, 1), (9, 2**56))


FAMILIES = (Trees, Links, Forests)

if __name__ == "__main__":
    main(FAMILIES)
