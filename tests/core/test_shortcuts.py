"""xDSL behaves the same with Newel's quicker methods as with its own."""

import subprocess
import sys

# It prints all that it sees, with each object as the number of its first appearance.
PROBE = """
import random
from xdsl.builder import ImplicitBuilder
from xdsl.dialects import arith, builtin, cf, func, llvm, test
from xdsl.ir import Attribute, Block, Operation, Region, SSAValue, Use
SETUP

seen = {}
def show(it):
    if isinstance(it, Operation | Block | Region | SSAValue | Use):
        return seen.setdefault(id(it), (len(seen), it))[0]
    return [type(it).__name__, *map(show, it)] if isinstance(it, tuple | list) else str(it)

def attempt(action):
    try:
        print(show(action()))
    except (ValueError, IndexError) as error:
        print(repr(error))

choose = random.Random(1)
blocks = [Block(arg_types=[builtin.i64] * 2) for _ in range(3)]
holder = test.TestOp(regions=[Region(blocks)])
values = [it for block in blocks for it in block.args]
for step in range(60):
    block, a, b = choose.choice(blocks), choose.choice(values), choose.choice(values)
    op = choose.choice([
        lambda: arith.AddiOp.create(operands=[a, b], result_types=[builtin.i64]),
        lambda: test.TestOp([a, b, a], [builtin.i64, builtin.i32]),
        lambda: cf.BranchOp(choose.choice(blocks), a, b),
        lambda: test.TestOp(regions=[Region(Block([test.TestOp([a])]))]),
    ])()
    if block.first_op and step % 3 == 0:
        block.insert_op_before(op, block.first_op)
    else:
        block.add_op(op)
    values += op.results
    a.name_hint = f"v{step}x"
    if step % 7 == 0:
        a.replace_all_uses_with(b)
    attempt(lambda: block.add_op(op))
    attempt(lambda: block.add_op(holder))
    attempt(lambda: (op.operands[1], op.operands[-1], op.operands[1:], op.results[:1]))
    attempt(lambda: op.results[1])
    attempt(lambda: (op == op, op != holder, a == b, a == 1, len({op, op, a, block})))
with ImplicitBuilder(blocks[0]):
    arith.MuliOp(a, b)
for block in holder.regions[0].blocks:
    print(show([block.args, block.first_op, block.last_op, block.prev_block, block.next_block]))
    for op in block.ops:
        print(show([op.prev_op, op.next_op, op.parent, op.result_types, [*op.successors]]))
        print(op.properties, op.attributes, op.location, show(op.regions))
        kinds = Operation, arith.AddiOp, func.FuncOp, llvm.AddOp, SSAValue, Attribute
        print([isinstance(it, kind) for it in (op, *op.results, op.location) for kind in kinds])
        if op.successors:
            op.detach()
            op.erase()
for it in [*values, *blocks]:
    print(it.name_hint, show([(use.operation, use.index) for use in it.uses]))
print(show([it.owner for it in values]), holder.clone())
"""


def transcript(setup):
    script = PROBE.replace("SETUP", setup)
    return subprocess.check_output([sys.executable, "-c", script], text=True).splitlines()


def test_the_shortcuts_change_nothing_that_can_be_seen():
    stock = transcript("assert Operation.__hash__ is not object.__hash__")
    assert len(stock) > 400
    assert (
        transcript("import newel.dialects; assert Operation.__hash__ is object.__hash__") == stock
    )


def test_a_set_of_types_from_before_them_keeps_its_members():
    script = """if True:
        import pickle
        from xdsl.dialects.builtin import IntegerType, i32, i64
        types, pickled = {i32, i64}, pickle.dumps(i64)
        import newel.dialects
        assert i64 in types and IntegerType(32) in types and IntegerType(8) not in types
        assert vars(pickle.loads(pickle.dumps(i64))) == vars(pickle.loads(pickled))
    """
    subprocess.check_call([sys.executable, "-c", script])


def test_all_of_xdsls_dialects_can_be_defined_after_them():
    from xdsl.dialects import get_all_dialects

    import newel.dialects  # noqa: F401

    for name in ("scf", "memref", "linalg", "vector", "gpu", "stencil", "pdl", "riscv"):
        assert get_all_dialects()[name]().name == name
