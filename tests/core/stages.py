"""IR to and from text, and through passes, without the cost of starting `newel-opt`."""

import io

from xdsl.passes import PassPipeline
from xdsl.printer import Printer

from newel.engine import registry
from newel.frontends import mlir
from newel.passes.verify import verify
from newel.support.source import Source


def printed(module, **options):
    text = io.StringIO()
    Printer(text, **options).print_op(module)
    return text.getvalue()


def parsed(text, context=None):
    module = mlir.parse(Source("<ir>", text), context or registry.new_context())
    verify(module)
    return module


def transformed(module, passes):
    for step in PassPipeline.parse_spec(registry.SHARED_PASSES, passes).passes:
        step.apply(registry.new_context(), module)
        verify(module)
    return module
