"""Take a fitted model apart into arrays and a layout in JSON, and put it together again.

Unlike a pickle, a layout runs no code of its choosing. It can only name classes of Segue's models,
or of the module of the model that it belongs to, and give them attributes.
"""

import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
import orjson
from pydantic import BaseModel
from scipy.sparse import csr_array
from xxhash import xxh3_128_hexdigest

_OWN_MODULES = (
    "jobs.models.",
    "warehouse.data.catalog.",
    "warehouse.data.sequences.",
    "warehouse.data.timeline.",
    "warehouse.data.ratings.",
)
_PLAIN = (type(None), bool, int, float, str)
_COLLECTIONS = {kind.__name__: kind for kind in (list, tuple, set, frozenset)}

Read = Callable[[str, int], Any]  # From an array's digest and its size, to a buffer of its bytes.


class PackingError(Exception):
    """A model holds something that is no array, or its code has changed since it was packed."""


@dataclass
class Packer:
    """Packs values. `arrays` gains the bytes of their arrays, by digest."""

    module: str  # The module of the model's class.
    arrays: dict[str, memoryview] = field(default_factory=dict)

    def pack(self, value: Any) -> Any:
        """Return the value's layout: itself if it is plain, or else a list with a tag first."""
        if type(value) in _PLAIN:
            return value
        if isinstance(value, np.generic):
            return ["number", value.dtype.str, value.item()]
        if isinstance(value, np.ndarray):
            return self._array(value)
        if type(value) is csr_array:
            return [
                "csr",
                value.shape,
                *map(self._array, (value.data, value.indices, value.indptr)),
            ]
        if type(value) is slice:
            return ["slice", value.start, value.stop, value.step]
        if type(value) is dict:
            return ["dict", [*map(self.pack, value)], [*map(self.pack, value.values())]]
        if type(value) in _COLLECTIONS.values():
            return [type(value).__name__, [*map(self.pack, value)]]
        return self._object(value)

    def _array(self, array: Any) -> list[Any]:
        if array.dtype == object:
            if {*map(type, texts := array.ravel().tolist())} - {str}:
                raise PackingError("it holds an array of objects")
            return ["texts", array.shape, *self._bytes(memoryview(orjson.dumps(texts)))]
        if not array.size or (array.flat[0] == array.flat[-1] and (array == array.flat[0]).all()):
            return ["same", array.shape, array.dtype.str, array.flat[0].item() if array.size else 0]
        flat = np.ascontiguousarray(array).reshape(-1).view(np.uint8)
        return ["array", array.shape, array.dtype.str, *self._bytes(flat.data)]

    def _bytes(self, buffer: memoryview) -> tuple[str, int]:
        digest = xxh3_128_hexdigest(buffer)
        self.arrays[digest] = buffer
        return digest, len(buffer)

    def _object(self, value: Any) -> list[Any]:
        kind = type(value)
        name = kind.__module__, kind.__qualname__
        if _class(*name, self.module) is not kind:
            raise PackingError(f"it holds a {kind.__name__}, which is neither an array nor its own")
        if isinstance(value, BaseModel | tuple):
            state = value.model_dump() if isinstance(value, BaseModel) else tuple(value)
        elif hasattr(value, "__dict__"):
            state = vars(value)
        else:
            raise PackingError(f"it holds a {kind.__name__}, which has no attributes to store")
        return ["object", *name, _source_digest(kind.__module__), self.pack(state)]


def unpack(layout: Any, read: Read, module: str) -> Any:
    """Return the value that `Packer(module)` gave this layout for."""

    def each(layouts: list[Any]) -> list[Any]:
        return [unpack(one, read, module) if type(one) is list else one for one in layouts]

    match layout:
        case ["number", dtype, value]:
            return np.dtype(dtype).type(value)
        case ["array", shape, dtype, digest, size]:
            return np.frombuffer(read(digest, size), dtype).reshape(shape)
        case ["same", shape, dtype, value]:
            return np.full(shape, value, dtype)
        case ["texts", shape, digest, size]:
            return np.array(orjson.loads(memoryview(read(digest, size))), object).reshape(shape)
        case ["csr", shape, *parts]:
            return csr_array(tuple(each(parts)), shape=tuple(shape))
        case ["slice", *bounds]:
            return slice(*bounds)
        case ["dict", keys, values]:
            return dict(zip(each(keys), each(values), strict=True))
        case ["object", where, name, source, state]:
            kind = _class(where, name, module)
            if kind is None or source != _source_digest(where):
                raise PackingError(f"the code of {name} has changed")
            return _instance(kind, unpack(state, read, module))
        case [tag, items]:
            return _COLLECTIONS[tag](each(items))
    return layout


def _instance(kind: Any, state: Any) -> Any:
    if issubclass(kind, BaseModel):
        return kind.model_validate(state)
    if issubclass(kind, tuple):
        return tuple.__new__(kind, state)
    instance = object.__new__(kind)
    vars(instance).update(state)
    return instance


def _class(module: str, name: str, models_module: str) -> type | None:
    """Return the class, if it is defined at the top of a module that a layout may name."""
    if module == "__main__" or not (
        f"{module}.".startswith(_OWN_MODULES) or module == models_module
    ):
        return None
    try:
        found = getattr(import_module(module), name, None)
    except ImportError:
        return None
    return found if isinstance(found, type) and found.__module__ == module else None


@cache
def _source_digest(module: str) -> str:
    """A class whose file has changed may expect other attributes."""
    file = getattr(sys.modules[module], "__file__", None)
    return xxh3_128_hexdigest(Path(file).read_bytes() if file else b"")[:8]
