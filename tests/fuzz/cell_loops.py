"""Random loops over shared vectors and boxes, for the lanes that read cells and sweep vectors.

`python -m tests.fuzz.cell_loops FIRST COUNT` compares that many seeds of each family.
"""

from .loop_nests import Writer, main

_ROWS = """function filled(count, start) {
    local list = []
    loop i in 0..count { list.push((start + i * i) % 100 + (i == 19 ? start : 0)) }
    return list
}

function grid(n, spare, start) {
    local rows = []
    loop i in 0..n { rows.push(filled(i == n - 2 ? n + spare : n, start + i)) }
    return rows
}
"""
_RESULTS = ("p[i][j] = sum % 1009", "q[a][j] = sum % 7", "total += sum")


class Tables(Writer):
    """Rows that are swept, searched or multiplied, of which any two may be one."""

    language = "nyash"
    threads = (1, 3)

    def program(self):
        reads = ["p[i][j]", "p[i - 1][j]", "p[i][j - 1]", "p[i][a]", "q[i][j]", "q[a][j - 1]"]
        first, second = (self.sum([*reads, "j"]) for _ in "ab")
        product = self.sum(["q[i][k]", "q[k][j]", "p[k][j]", "p[a][k]", "q[j][k]", "k"])
        body = self.pick(
            [
                f"p[i][j] = ({first}) % 1009",
                f"local t = {first}\n if t < p[i][j] {{ p[i][j] = t }}",
                f"p[i][j] = least(p[i][j - 1] + 1, {first})",
                f"if {first} > 50 {{ p[i][j] = {second} }} else {{ p[i][j] = j }}",
                f"p[i][j] = {first}\n total = p[i][a]",
                f"if {first} == 77 {{ p[a][j] = i }}",
                *[
                    f"local sum = 0\n loop k in 0..n {{ sum += {product} }}\n {after}"
                    for after in _RESULTS
                ],
            ]
        )
        return f"""{_ROWS}
function least(a, b) {{
    if a < b {{ return a }}
    return b
}}

function f(n, a, spare, start, same) {{
    local p = grid(n, spare, start), q = same == 1 ? p : grid(n, 0, 5), total = 0
    if same == 2 {{ p[3] = p[2] }}
    if same == 3 {{ q[a] = p[4] }}
    loop i in 1..{self.pick(["n", "6"])} {{
        loop j in 1..n {{
            {body}
        }}
        print([total, p[i], q[a]])
    }}
    print([p, q])
}}
f(6, 0, 0, 0, 0)
"""

    def inputs(self):
        for size in (6, 17, 35, 35, 35, 50, 50, 50):
            start = self.pick([1, 7, 7, 7, 2**31, 2**62])
            a, spare = self.pick([0, 1, 4, 5, size - 1]), self.pick([0, 0, 0, 3, -1, -5])
            yield size, a, spare, start, self.random.randrange(4)


class Pushes(Tables):
    """Products that are pushed to a row, which may be among those that they read."""

    def program(self):
        product = self.sum(["q[i][k]", "q[k][j]", "p[k][j]", "p[a].length()", "q[a][n + j - 1]"])
        return f"""{_ROWS}
function f(n, a, spare, start, same) {{
    local p = grid(n, spare, start), q = same == 1 ? p : grid(n, 0, 5)
    loop j in 0..n * (same & 1) {{ q[a].push(j) }}
    loop i in 0..3 {{
        local row = same == 0 ? [] : same == 2 ? p[a] : q[a]
        loop j in 0..n {{
            local sum = 0
            loop k in 0..n {{ sum += {product} + q[i][k] * p[k][j] }}
            row.push(sum % 1009)
        }}
        print(row)
    }}
}}
f(6, 0, 0, 0, 1)
"""


class Boxes(Tables):
    """Each box adds up something of all the others, some of which are of another type, or null."""

    def program(self):
        reads = ["other.x", "other.y", "one.x", "one.y", "other.size()", "other.next.x", "j"]
        guard = self.pick(["true", "other != null", "other != one", "i != j && other != null"])
        after = ["one.y = sum % 100", "one.z = sum", "total += sum", "one.next.z += sum % 5"]
        return f"""box Dot {{
    init {{ x, y, z, next }}
    birth(x) {{ me.x = x; me.y = 3; me.z = 0; me.next = me }}
    size() {{ return me.x % 7 }}
}}

box Blot {{
    init {{ next, z, y, x }}
    birth(x) {{ me.x = x; me.y = 5; me.z = 0; me.next = me }}
    size() {{ return me.y * 2 }}
}}

function f(n, a, spare, start, same) {{
    local all = [], total = 0
    loop i in 0..n + spare {{ all.push(new Dot(i == 19 ? start : i * i % 23)) }}
    if same == 1 {{ all[a] = {self.pick(["all[0]", "null", "new Blot(4)"])} }}
    if same == 2 {{ all[a].next = {self.pick(["all[0]", "null", "new Blot(4)"])} }}
    loop i in 0..n {{
        local one = all[i], sum = 0
        loop j in 0..n {{
            local other = all[j]
            if {guard} {{ sum += ({self.sum(reads)}) % 1000 }}
        }}
        {self.pick(after)}
    }}
    loop i in 0..all.length() {{ print([total, all[i]?.y, all[i]?.z]) }}
}}
f(6, 0, 0, 0, 0)
"""


FAMILIES = (Tables, Pushes, Boxes)

if __name__ == "__main__":
    main(FAMILIES)
