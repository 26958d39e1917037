"""numba's compiler, without the work that kernels do not need.

numba optimises a function three times and emits its machine code, and does both again within
each caller. Here a function is optimised once, and only what Python calls is emitted.
"""

from typing import Any

from numba.core import typed_passes as typed
from numba.core import untyped_passes as untyped
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import CompilerBase, Flags
from numba.core.compiler_machinery import PassManager

#: Kernels have no closures, `with` blocks, array expressions or branches on types.
_PASSES = (
    untyped.TranslateByteCode,
    untyped.FixupArgs,
    untyped.IRProcessing,
    untyped.GenericRewrites,
    untyped.ReconstructSSA,
    typed.NopythonTypeInference,
    typed.PreLowerStripPhis,
    typed.InlineOverloads,
    typed.IRLegalization,
    typed.NativeLowering,
    typed.NoPythonBackend,
)
#: LLVM would not inline a function with more bytes of bitcode than this.
_INLINABLE = 9000


class Compiler(CompilerBase):  # type: ignore[misc]
    """Under the flag `no_compile`, the result is only for other kernels to link to."""

    def define_pipelines(self) -> list[Any]:
        self.state.library = _Library(self.state)
        passes = PassManager("kernel")
        for step in _PASSES:
            passes.add_pass(step)
        passes.finalize()
        return [passes]

    def compile_extra(self, function: Any) -> Any:
        self.state.flags = _Flags(self.state.flags)
        return super().compile_extra(function)


class _Flags(Flags):  # type: ignore[misc]
    """numba compares flags at each operator, and compiles `min` anew for each set that differs."""

    def values(self) -> dict[str, Any]:
        """Those that change what such a function does."""
        return {name: self._values[name] for name in ("nrt", "fastmath")}


class _Library(JITCodeLibrary):  # type: ignore[misc]
    """A kernel's code. The large kernels that it calls join it after it has been optimised."""

    def __init__(self, state: Any) -> None:
        super().__init__(state.targetctx.codegen(), state.func_id.func_qualname)
        self.enable_object_caching()
        self.flags, self.is_large = state.flags, False
        self.large_callees: dict[_Library, None] = {}  # an ordered set

    def add_linking_library(self, library: Any) -> None:
        library._ensure_finalized()
        if isinstance(library, _Library):
            self.large_callees |= library.large_callees
            if library.is_large:
                self.large_callees[library] = None
                return
        super().add_linking_library(library)

    def _optimize_functions(self, module: Any) -> None:
        # numba's further rounds are there to remove reference counts.
        if self.flags.nrt:
            super()._optimize_functions(module)

    def _optimize_final_module(self) -> None:
        if self.flags.nrt:
            super()._optimize_final_module()
        else:
            passes = self._codegen._pass_builder()
            passes.getModulePassManager().run(self._final_module, passes)

    def _finalize_final_module(self) -> None:
        if self.flags.no_compile:
            self._finalized, size = True, len(self._final_module.as_bitcode())
            self.is_large = size > _INLINABLE and not self.flags.forceinline
            return
        # The linker takes only what is already called, so callers come before their callees.
        for library in reversed(self.large_callees):
            self._final_module.link_in(library._get_module_for_linking(), preserve=True)
        super()._finalize_final_module()
