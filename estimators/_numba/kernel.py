"""Compilation of numba kernels, with a cache that is neither stale nor raced."""

import gc
import hashlib
import logging
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache, cached_property
from pathlib import Path
from typing import Any, TypeAlias, TypeVar, cast

import numba
import numpy as np
from filelock import FileLock
from numba.core import caching, sigutils
from numba.core.compiler import Flags
from numba.core.compiler_lock import global_compiler_lock
from numba.core.imputils import lower_builtin
from numba.core.registry import cpu_target
from numba.core.runtime import rtsys
from numba.core.typing.templates import make_concrete_template
from numpy.typing import NDArray
from platformdirs import user_cache_dir

from rootn.arguments import Array
from rootn.estimators._numba.compiler import Compiler
from rootn.estimators._numba.width import WIDTH

F = TypeVar("F", bound=Callable[..., Any])
Indices: TypeAlias = NDArray[np.int64]
#: No kernel is passed as a value, so none needs the C wrapper, which is slow to compile.
_OPTIONS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
#: A kernel would otherwise take these from the one that calls it first.
_OPTIONS |= {"fastmath": False, "forceinline": False}
#: The other folders whose kernels a folder's own may call.
_CALLS = {"proximal": ("smooth",)}


def reads(dimensions: int, dtype: Any = numba.float64) -> Any:
    """The type of a C-ordered array that a kernel only reads. It accepts writable ones too."""
    return numba.types.Array(dtype, dimensions, "C", readonly=True)


def writes(dimensions: int, dtype: Any = numba.float64) -> Any:
    """The type of a C-ordered array that a kernel may change."""
    return numba.types.Array(dtype, dimensions, "C")


def packed(array: Array) -> Array:
    """`array` as C-ordered floats, copied only if it has to be."""
    return np.ascontiguousarray(array, np.float64)


def kernel(signature: Any, allocates: bool = False, **options: Any) -> Callable[[F], F]:
    """A function to compile when it is first called. It may call kernels of its own folder.

    Unless it `allocates` arrays, it goes without reference counts, which can cost more than its
    work. `options` are those of `numba.njit`.
    """

    def declared(function: F) -> F:
        return cast(F, Kernel(function, signature, _OPTIONS | {"_nrt": allocates} | options))

    return declared


class Kernel:
    """A function of one signature, which Python and other kernels can call."""

    def __init__(self, function: Callable[..., Any], signature: Any, options: dict[str, Any]):
        arguments, result = sigutils.normalize_signature(signature)
        self.function, self.signature, self.options = function, result(*arguments), options
        typing = make_concrete_template(function.__name__, self, [self.signature])
        self._numba_type_ = numba.types.Function(typing)
        lower_builtin(self, *arguments)(self._lower_call)

    def __call__(self, *arguments: Any) -> Any:
        return self.dispatcher(*arguments)

    @cached_property
    def dispatcher(self) -> Any:
        """The machine code. The lock lets one process compile while the others wait to load it."""
        function, store = self.function, _Cache(self.function)
        lock = FileLock(Path(store.cache_path, f"{function.__module__}.{function.__name__}.lock"))
        with ExitStack() as stack:
            with suppress(OSError):  # Where no lock can be made, nothing is written either.
                stack.enter_context(lock)
            stack.enter_context(_compiling())
            dispatcher = numba.njit(pipeline_class=Compiler, **self.options)(function)
            dispatcher._cache = store
            dispatcher.compile(self.signature)
            dispatcher.disable_compile()
        return dispatcher

    @cached_property
    def _part(self) -> Any:
        """The code that becomes part of each kernel that calls this one."""
        flags = cpu_target.options.parse_as_flags(Flags(), self.options | {"nopython": True})
        flags.no_compile = flags.no_cpython_wrapper = True
        contexts = cpu_target.typing_context, cpu_target.target_context
        types = self.signature.args, self.signature.return_type
        return Compiler(*contexts, None, *types, flags, {}).compile_extra(self.function)

    def _lower_call(self, context: Any, builder: Any, signature: Any, values: Any) -> Any:
        context.add_linking_libs([self._part.library])
        return context.call_internal(builder, self._part.fndesc, signature, values)


@contextmanager
def _compiling() -> Iterator[None]:
    with global_compiler_lock:
        # NUMBA_DISABLE_JIT is meant for the user's code. Vector instructions cannot run as Python.
        disabled, numba.config.DISABLE_JIT = numba.config.DISABLE_JIT, 0
        collecting = gc.isenabled()
        gc.disable()  # It would search the compiler's many objects again and again.
        try:
            yield
        finally:
            numba.config.DISABLE_JIT = disabled
            if collecting:
                gc.enable()


@cache
def _cache_folder(package: Path) -> Path:
    # numba stamps a kernel with its own file alone. It misses a change in one that the kernel
    # calls, in the vector width, and in whether bounds are checked.
    digest = hashlib.sha256(repr((numba.__version__, numba.config.BOUNDSCHECK, WIDTH)).encode())
    called = map(package.with_name, _CALLS.get(package.name, ()))
    for folder in package, Path(__file__).parent, *called:
        for source in sorted(folder.glob("*.py")):
            digest.update(source.read_bytes())
    root = Path(numba.config.CACHE_DIR or user_cache_dir("rootn"))
    return root / f"{package.name}-{digest.hexdigest()[:16]}"


class _Locator(caching.InTreeCacheLocator):  # type: ignore[misc]
    """Gives numba that folder, even if it is read-only, and leaves numba's own setting alone."""

    @classmethod
    def from_function(cls, function: Any, file: str) -> "_Locator":
        return cls(function, file)

    def get_cache_path(self) -> str:
        return str(_cache_folder(Path(self._py_file).parent))

    def get_source_stamp(self) -> None:
        """The folder's name is the stamp."""


class _Cache(caching.FunctionCache):  # type: ignore[misc]
    """A cache that cannot be read or written costs time, and nothing else."""

    class _impl_class(caching.CompileResultCacheImpl):  # type: ignore[misc]
        _locator_classes = (_Locator,)

    def load_overload(self, signature: Any, context: Any) -> Any:
        rtsys.initialize(context)  # numba would also import all that it needs only to compile.
        with suppress(OSError):
            return self._load_overload(signature, context)

    def save_overload(self, *arguments: Any) -> None:
        try:
            super().save_overload(*arguments)
        except OSError as error:
            _warn_once(Path(self.cache_path).parent, error.strerror)


@cache
def _warn_once(folder: Path, reason: str) -> None:
    logging.getLogger("rootn").warning(
        f"rootn cannot write to {folder} ({reason}), so each process compiles its solvers again. "
        "Set NUMBA_CACHE_DIR to a folder that can be written."
    )
