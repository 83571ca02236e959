"""Loops that numba compiles once, and that later processes load as machine code without importing it.

Starting numba takes about a second even when all its functions are cached, and every skim job would pay that.
"""

import ctypes
import hashlib
import inspect
import os
import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache, update_wrapper
from pathlib import Path
from types import FunctionType
from typing import Any, Generic, ParamSpec

import numpy as np

from jetloom.files import whole

_Arguments = ParamSpec("_Arguments")
_Kinds = tuple[tuple[np.dtype[Any], int], ...]  # each argument's dtype and number of dimensions, 0 or 1
_Entry = ctypes.CFUNCTYPE(None, ctypes.c_void_p)
_LLVM = threading.Lock()


class loop(Generic[_Arguments]):
    """Decorates a function of flat arrays and numbers, which returns nothing and writes into arrays that it is given.

    It may call plain functions, and cannot allocate or raise: `ragged.kernel` is for those that do. As in any numba
    function, indices are not checked.
    """

    def __init__(self, function: Callable[_Arguments, None]) -> None:
        self._function, self._entries = function, dict[_Kinds, Any]()
        update_wrapper(self, function)

    def __call__(self, *arguments: _Arguments.args, **_: _Arguments.kwargs) -> None:
        arrays = [np.asarray(argument, order="C") for argument in arguments]
        kinds = tuple((array.dtype, array.ndim) for array in arrays)
        if kinds not in self._entries:
            with _LLVM:
                self._entries[kinds] = self._entries.get(kinds) or _load(self._function, kinds)
        places = [number for array in arrays for number in (array.ctypes.data, array.size)]
        self._entries[kinds]((ctypes.c_int64 * len(places))(*places))


def _load(function: Any, kinds: _Kinds) -> Any:
    """The function's entry point, which takes the address and the size of each argument."""
    llvm, engine, processor = _linker()
    sources = [
        _source(used.__code__.co_filename) if isinstance(used, FunctionType) else used for used in _uses(function)
    ]
    described = repr([function.__name__, sources, kinds, processor, _source(__file__)])
    name = f"loop_{hashlib.sha256(described.encode()).hexdigest()[:32]}"
    engine.add_object_file(llvm.ObjectFileRef.from_data(_cached(name, lambda: _compile(function, kinds, name))))
    engine.finalize_object()
    return _Entry(engine.get_function_address(name))


def _uses(function: Any) -> Iterator[Any]:
    """The function, and the functions and constants that are compiled into it."""
    yield function
    names = function.__code__.co_names
    spaces = [function.__globals__, *(vars(m) for m in map(function.__globals__.get, names) if inspect.ismodule(m))]
    for value in (space[name] for space in spaces for name in names if name in space):
        if isinstance(value, FunctionType) and not value.__module__.startswith("numpy"):
            yield from _uses(value)
        elif isinstance(value, int | float | tuple | np.number):
            yield value


@cache
def _source(path: str) -> bytes:
    return hashlib.sha256(Path(path).read_bytes()).digest()


def _cached(name: str, make: Callable[[], bytes]) -> bytes:
    """Stored after its checksum, since damaged machine code would crash. With no cache, each process compiles."""
    path = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache", "jetloom", "loops", name)
    with suppress(OSError, RuntimeError):  # the latter where there is no home folder
        stored = path.expanduser().read_bytes()
        if stored[:32] == hashlib.sha256(stored[32:]).digest():
            return stored[32:]
    code = make()
    with suppress(OSError, RuntimeError), whole(path.expanduser()) as scratch:
        scratch.write_bytes(hashlib.sha256(code).digest() + code)
    return code


@cache
def _linker() -> tuple[Any, Any, str]:
    import llvmlite.binding as llvm

    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    processor = f"{llvm.get_process_triple()} {llvm.get_host_cpu_name()} {llvm.get_host_cpu_features().flatten()}"
    return llvm, llvm.create_mcjit_compiler(llvm.parse_assembly(""), _machine(llvm)), processor


def _machine(llvm: Any) -> Any:
    features = llvm.get_host_cpu_features().flatten()
    return llvm.Target.from_default_triple().create_target_machine(llvm.get_host_cpu_name(), features, 3, jit=True)


def _compile(function: Any, kinds: _Kinds, name: str) -> bytes:
    import numba

    if wrong := [kind for kind in kinds if kind[1] > 1 or not kind[0].isnative]:
        raise TypeError(f"{function.__name__} takes flat arrays in the machine's byte order, not {wrong[0]}")
    options = {"error_model": "numpy", "_nrt": False, "forceinline": True}
    for used in _uses(function):
        if isinstance(used, FunctionType):
            _make_callable(used, **options)
    unpack = _unpacker(kinds)
    entry = numba.cfunc(numba.void(numba.types.CPointer(numba.int64)), **options)(
        lambda places: function(*unpack(places))
    )
    llvm = _linker()[0]
    module = llvm.parse_assembly(entry.inspect_llvm())
    module.get_function(entry.native_name).name = name
    for other in (*module.functions, *module.global_variables):
        if other.is_declaration and other.name.lower().startswith(("numba", "nrt", "py")):
            raise TypeError(f"{function.__name__} needs {other.name} from numba's runtime: make it a kernel")
        if not other.is_declaration and other.name != name:
            other.linkage = "internal"
    return bytes(_machine(llvm).emit_object(module))


@cache
def _make_callable(function: Any, **options: Any) -> None:
    from numba.extending import register_jitable

    register_jitable(**options)(function)


def _unpacker(kinds: _Kinds) -> Any:
    """A function for compiled code, from the addresses and sizes to a tuple of the arguments."""
    from numba import from_dtype, types
    from numba.extending import intrinsic
    from numba.np.arrayobj import make_array, populate_array

    arguments = types.Tuple([from_dtype(dtype)[::1] if ndim else from_dtype(dtype) for dtype, ndim in kinds])

    def generate(context: Any, builder: Any, _: Any, given: Any) -> Any:
        values = []
        for number, (dtype, ndim) in enumerate(kinds):
            places = [context.get_constant(types.intp, 2 * number + half) for half in (0, 1)]
            address, size = (builder.load(builder.gep(given[0], [place])) for place in places)
            item, step = from_dtype(dtype), context.get_constant(types.intp, dtype.itemsize)
            data = builder.inttoptr(address, context.get_data_type(item).as_pointer())
            array = make_array(item[::1])(context, builder)
            populate_array(array, data, [size], [step], step, meminfo=None)
            values.append(array._getvalue() if ndim else context.unpack_value(builder, item, data))
        return context.make_tuple(builder, arguments, values)

    return intrinsic(lambda _, places: (arguments(places), generate))
