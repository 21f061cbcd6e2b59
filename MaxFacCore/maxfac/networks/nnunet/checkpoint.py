"""Reading a torch checkpoint without running anything in it.

A checkpoint is a zip with one pickle and one file for each tensor's numbers. `torch.load` either calls what the pickle
names or, with `weights_only`, refuses nnU-Net's training log and could be got round before torch 2.6. Here no name in
the pickle is ever looked up: a tensor becomes a note of where its numbers lie, and any other object a blank.
"""

import hashlib
import math
import pickle
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from maxfac.errors import MaxFacError

_NUMBERS = {"FloatStorage": "<f4", "HalfStorage": "<f2", "DoubleStorage": "<f8"}
_DAMAGE = (zipfile.BadZipFile, zlib.error, pickle.UnpicklingError, EOFError, AttributeError, LookupError, TypeError)
_MOST_BYTES = 8e9


class _Blank:
    def __new__(cls, *_: Any, **__: Any) -> "_Blank":
        return super().__new__(cls)

    def _ignore(self, *_: Any) -> None:
        pass

    __setstate__ = __setitem__ = extend = _ignore


class _Mapping(dict[str, Any]):
    """An ordered dictionary, which comes with attributes."""


@dataclass(frozen=True)
class _Place:
    numbers: str
    file: str
    offset: int
    shape: tuple[int, ...]
    strides: tuple[int, ...]


class _Reader(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        if name == "OrderedDict":
            return type(name, (_Mapping,), {})
        if name == "_rebuild_tensor_v2":
            return lambda storage, *view: _Place(*storage, *view[:3])
        return _NUMBERS.get(name) or type("Blank", (_Blank,), {})  # a class of its own, as a pickle can alter one

    def persistent_load(self, saved: Any) -> Any:
        return saved[1:3]


@contextmanager
def _opened(path: Path) -> Iterator[tuple[zipfile.ZipFile, str, dict[str, Any]]]:
    try:
        with zipfile.ZipFile(path) as archive:
            [index] = [name for name in archive.namelist() if name.endswith("/data.pkl")]
            if sum(member.file_size for member in archive.infolist()) > _MOST_BYTES:
                raise MaxFacError(f"The model's {path.name} is larger than {_MOST_BYTES / 1e9:.0f} GB.")
            with archive.open(index) as file:
                contents = _Reader(file).load()
            yield archive, index.removesuffix(".pkl"), contents
    except (*_DAMAGE, ValueError) as error:
        raise MaxFacError(
            f"The model's {path.name} is damaged, or is no nnU-Net v2 checkpoint. Download or copy it again."
        ) from error


def describe(path: Path) -> tuple[str, str]:
    """The configuration that was trained, and a digest of the checksums in the zip, which needs no reading of it."""
    with _opened(path) as (archive, _, contents):
        checksums = sorted((member.CRC, member.file_size) for member in archive.infolist())
        return str(contents["init_args"]["configuration"]), hashlib.sha256(repr(checksums).encode()).hexdigest()


def read_weights(path: Path) -> dict[str, np.ndarray]:
    """The network's tensors, each under one of the several names that nnU-Net stores it by."""
    weights = {}
    with _opened(path) as (archive, folder, contents):
        for stored, place in contents["network_weights"].items():
            name = stored.removeprefix("module.").removeprefix("_orig_mod.")
            if ".all_modules." in name or name.startswith("decoder.encoder.") or name.endswith("num_batches_tracked"):
                continue
            numbers = np.frombuffer(archive.read(f"{folder}/{place.file}"), place.numbers)
            if math.prod(place.shape) > len(numbers):
                raise ValueError("a tensor repeats its numbers")
            steps = [stride * numbers.itemsize for stride in place.strides]
            weights[name] = np.ndarray(place.shape, numbers.dtype, numbers, place.offset * numbers.itemsize, steps)
    return weights
