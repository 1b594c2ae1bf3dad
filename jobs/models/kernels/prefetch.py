"""Ask the processor for memory ahead of its use, which Numba has no function for.

docs/benchmarks.md measures the gain.
"""

from functools import cached_property
from typing import Any

from jobs.models.kernels import Kernel

_READ, _KEEP_IN_EVERY_CACHE, _DATA = 0, 3, 1


class _Prefetch(Kernel):
    @cached_property
    def compiled(self) -> Any:
        from numba.extending import intrinsic

        return intrinsic(_define)


@_Prefetch
def prefetch(array: Any, flat_index: int) -> None:
    """Call this in a kernel. It changes no result, and any index is safe."""


def _define(_typing: object, array: Any, index: Any) -> tuple[Any, Any]:
    from llvmlite import ir
    from numba import types
    from numba.core.cgutils import get_or_insert_function

    def emit(context: Any, builder: Any, _signature: object, values: Any) -> None:
        data = context.make_array(array)(context, builder, values[0]).data
        address = builder.bitcast(builder.gep(data, [values[1]]), ir.IntType(8).as_pointer())
        hints = [ir.IntType(32)(hint) for hint in (_READ, _KEEP_IN_EVERY_CACHE, _DATA)]
        kind = ir.FunctionType(ir.VoidType(), [address.type, *(hint.type for hint in hints)])
        function = get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [address, *hints])

    return types.void(array, types.intp), emit
