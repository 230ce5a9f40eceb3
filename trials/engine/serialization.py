"""Exact serialization of named arrays, without pickle, and of nested NamedTuples of arrays."""

import json
import math
import struct
from collections.abc import Callable, Mapping
from functools import cache, lru_cache
from typing import Any, NamedTuple, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray

# Increment when the names, shapes or meaning of an experiment's serialized arrays change.
STATE_FORMAT_VERSION = 2

_MAGIC = b"RMSA"
_HEADER = struct.Struct("<4sI")  # magic, index length in bytes
_ALIGNMENT = 8

type NamedArrays = dict[str, NDArray[Any]]
type _Index = tuple[tuple[str, np.dtype[Any], tuple[int, ...]], ...]


class IncompatibleStateError(ValueError):
    """The bytes are corrupt, or have another state format or algorithm version."""


class _Entry(NamedTuple):
    name: str
    dtype: np.dtype[Any]
    shape: tuple[int, ...]
    offset: int


def pack_arrays(arrays: Mapping[str, ArrayLike]) -> bytes:
    """Serialize as a header, a JSON index of (name, dtype, shape), and each array's data."""
    index, blocks = [], []
    for name, value in arrays.items():
        array = np.asarray(value)
        index.append((name, array.dtype, array.shape))
        blocks.append(_pad(array.tobytes()) if array.itemsize < _ALIGNMENT else array.tobytes())
    return b"".join([_encode_index(tuple(index)), *blocks])


def unpack_arrays(packed: bytes) -> NamedArrays:
    """Return writable arrays. Raise IncompatibleStateError unless `pack_arrays` wrote the bytes."""
    if len(packed) < _HEADER.size or not packed.startswith(_MAGIC):
        raise IncompatibleStateError("The stored state has an unknown format.")
    data_start = _HEADER.size + _HEADER.unpack_from(packed)[1]
    entries, data_size = _decode_index(packed[_HEADER.size : data_start])
    if len(packed) != data_start + data_size:
        raise IncompatibleStateError(
            f"The stored state must have {data_start + data_size} bytes; got {len(packed)}."
        )
    data = bytearray(memoryview(packed)[data_start:])
    return {name: np.ndarray(shape, dtype, data, offset) for name, dtype, shape, offset in entries}


def flatten_state(state: Any, path: str) -> NamedArrays:
    """Return the arrays in a nested NamedTuple, keyed by their dotted paths below `path`.

    A field that is None has no entry.
    """
    arrays: NamedArrays = {}
    for field_path, value in zip(_get_field_paths(state._fields, path), state, strict=True):
        if isinstance(value, tuple):
            arrays |= flatten_state(value, field_path)
        elif value is not None:
            arrays[field_path] = value
    return arrays


def unflatten_state(template: Any, arrays: NamedArrays, path: str) -> Any:
    """Invert `flatten_state`, for a state with the same types as `template`."""
    values = []
    for field_path, value in zip(_get_field_paths(template._fields, path), template, strict=True):
        if isinstance(value, tuple):
            values.append(unflatten_state(value, arrays, field_path))
        elif value is None or field_path in arrays:
            values.append(None if value is None else arrays[field_path])
        else:
            raise IncompatibleStateError(f"The stored state has no array {field_path!r}.")
    return template._make(values)


def map_state[StateT](function: Callable[[NDArray[Any]], NDArray[Any]], state: StateT) -> StateT:
    """Return a nested NamedTuple with `function` applied to each of its arrays."""
    arrays = {path: function(array) for path, array in flatten_state(state, "").items()}
    return cast("StateT", unflatten_state(state, arrays, ""))


@cache
def _get_field_paths(names: tuple[str, ...], path: str) -> tuple[str, ...]:
    return tuple(f"{path}.{name}" for name in names)


def _pad(data: bytes) -> bytes:
    return data + b" " * (-len(data) % _ALIGNMENT)


@lru_cache(maxsize=256)
def _encode_index(index: _Index) -> bytes:
    rows = [(name, dtype.str, shape) for name, dtype, shape in index]
    encoded = _pad(json.dumps(rows, separators=(",", ":")).encode())
    return _HEADER.pack(_MAGIC, len(encoded)) + encoded


@lru_cache(maxsize=256)
def _decode_index(encoded: bytes) -> tuple[list[_Entry], int]:
    """Return the entries and the total size of their data in bytes."""
    entries, offset = [], 0
    try:
        for name, dtype_name, shape in json.loads(encoded):
            dtype = np.dtype(dtype_name)
            if dtype.kind not in "biuf":
                raise TypeError(f"dtype must be numeric; got {dtype}")
            entries.append(_Entry(name, dtype, tuple(shape), offset))
            byte_count = math.prod(shape) * dtype.itemsize
            offset += byte_count + -byte_count % _ALIGNMENT
    except (TypeError, ValueError) as error:
        raise IncompatibleStateError(f"The stored state's index is corrupt: {error}") from error
    return entries, offset
