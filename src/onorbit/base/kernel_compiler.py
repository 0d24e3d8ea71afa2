"""Numba's compiler, less the work that our kernels have no use for.

Numba optimises each function and makes machine code of it, and then does both again in each of its callers, and in
theirs. Here a routine stays as it was lowered. Only a kernel is optimised, once, with all that it calls. So
these functions cannot print, nor call each other in a circle.
"""

import functools
from typing import Any

from llvmlite import binding as llvm
from numba import types
from numba.core import codegen, compiler, registry, typed_passes, untyped_passes
from numba.core.compiler_machinery import register_pass
from numba.core.runtime import rtsys

from onorbit.base.collector import collector_paused
from onorbit.base.kernel_lowering import KernelLowering, is_extreme

_NEEDLESS_PASSES = (
    # For closures, `with`, array expressions and loops over mixed tuples, of which kernels have none.
    untyped_passes.WithLifting,
    untyped_passes.RewriteDynamicRaises,
    untyped_passes.MakeFunctionToJitFunction,
    untyped_passes.FindLiterallyCalls,
    untyped_passes.LiteralUnroll,
    untyped_passes.LiteralPropagationSubPipelinePass,
    untyped_passes.InlineClosureLikes,
    typed_passes.InlineOverloads,
    typed_passes.NopythonRewrites,
    # For constants that decide a type, reference counts, and reports on the code.
    untyped_passes.RewriteSemanticConstants,
    untyped_passes.DeadBranchPrune,
    typed_passes.NoPythonSupportedFeatureValidation,
    typed_passes.IRLegalization,
    typed_passes.AnnotateTypes,
    typed_passes.DumpParforDiagnostics,
)


class _RememberingTyping:
    """Numba's rules for types, which would try every known form of an operator at each of its uses."""

    def __init__(self, rules: Any) -> None:
        self._rules = rules
        for name in ("resolve_getattr", "resolve_setitem"):
            setattr(self, name, functools.cache(getattr(rules, name)))
        self._call = functools.cache(lambda function, given: rules.resolve_function_type(function, given, {}))

    def __getattr__(self, name: str) -> Any:
        return getattr(self._rules, name)

    def resolve_function_type(self, function: Any, given: Any, keywords: Any) -> Any:
        if keywords:
            return self._rules.resolve_function_type(function, given, keywords)
        if is_extreme(function, given):
            kinds = tuple(map(types.unliteral, given))
            return self._rules.unify_types(*kinds)(*kinds)
        return self._call(function, tuple(given))


_remembering = functools.cache(_RememberingTyping)


@register_pass(mutates_CFG=True, analysis_only=False)
class _Lowering(typed_passes.NativeLowering):
    _name = "onorbit_lowering"
    lowering_class = KernelLowering


_OWN_PASSES: dict[Any, Any] = {typed_passes.NativeLowering: _Lowering}


class _Library(codegen.JITCodeLibrary):
    """Knows all that it calls, directly or not, with each callee before its callers."""

    def __init__(self, generator: Any, name: str) -> None:
        super().__init__(generator, name)
        self.callees: dict[Any, None] = {}

    def add_linking_library(self, library: Any) -> None:
        if library is not rtsys.library:  # that of reference counts
            library._ensure_finalized()
            self.callees |= getattr(library, "callees", {}) | {library: None}

    def own_module(self) -> Any:
        return super()._get_module_for_linking()

    def link_callees(self, module: Any) -> None:
        # LLVM takes a function only if something already calls it, so callers go first.
        for callee in reversed(self.callees):
            is_ours = isinstance(callee, _Library)
            module.link_in(callee.own_module() if is_ours else callee._get_module_for_linking(), preserve=True)

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout


class _Routine(_Library):
    @property
    def codegen(self) -> "_Routine":
        """Numba asks it only to store the function's environment beside the machine code, and there is none."""
        return self

    def set_env(self, name: str, environment: Any) -> None:
        pass

    def finalize(self) -> None:
        self._finalize_dynamic_globals()
        self._finalized = True

    def get_pointer_to_function(self, name: str) -> int:
        self._ensure_finalized()
        return 0

    def _get_module_for_linking(self) -> Any:
        """For a caller that Numba's own compiler made, such as a user's part."""
        module = self._final_module.clone()
        self.link_callees(module)
        for function in module.functions:
            if not function.is_declaration:
                function.linkage = llvm.Linkage.linkonce_odr
        return module


class _Kernel(_Library):
    def _optimize_final_module(self) -> None:
        module = self._final_module
        self._exported = {symbol.name for symbol in _defined(module) if symbol.linkage != llvm.Linkage.internal}
        self.link_callees(module)
        for symbol in _defined(module):
            # An address of this process must stay in sight, which keeps the kernel out of the cache.
            if symbol.name not in self._exported and not symbol.name.startswith("numba.dynamic.globals"):
                symbol.linkage = llvm.Linkage.internal  # so that it goes once it has been inlined
                # LLVM may now change its arguments. Under the old name, the loader would give it to other callers too.
                symbol.name = f"internal.{symbol.name}"
        tuning = llvm.create_pipeline_tuning_options(speed_level=2)
        tuning.loop_unrolling = tuning.loop_interleaving = False  # our loops are too short to gain by either
        builder = llvm.create_pass_builder(self._codegen._tm, tuning)
        builder.getModulePassManager().run(module, builder)

    def serialize_using_object_code(self) -> Any:
        """Nothing links to a kernel, so where Numba would keep all its source, its names are enough."""
        self._ensure_finalized()
        names = llvm.parse_assembly("\n".join(f'@"{name}" = global i8 0' for name in sorted(self._exported)))
        return self.name, "object", (self._get_compiled_object(), names.as_bitcode())


def _defined(module: Any) -> list[Any]:
    return [symbol for symbol in (*module.functions, *module.global_variables) if not symbol.is_declaration]


class KernelCompiler(compiler.CompilerBase):
    def define_pipelines(self) -> list[Any]:
        pipeline = compiler.DefaultPassBuilder.define_nopython_pipeline(self.state)
        kept = [(stage, text) for stage, text in pipeline.passes if stage not in _NEEDLESS_PASSES]
        pipeline.passes[:] = [(_OWN_PASSES.get(stage, stage), text) for stage, text in kept]
        pipeline.finalize()
        return [pipeline]

    def compile_extra(self, function: Any) -> Any:
        state = self.state
        kind = _Routine if state.flags.no_cpython_wrapper and state.flags.no_cfunc_wrapper else _Kernel
        state.library = kind(state.targetctx.codegen(), function.__qualname__)
        state.library.enable_object_caching()
        state.typingctx, state.type_annotation = _remembering(state.typingctx), None
        with collector_paused():
            return super().compile_extra(function)


class RoutineDispatcher(registry.CPUDispatcher):
    def get_call_template(self, arguments: Any, keywords: Any) -> Any:
        """Numba would compile it anew for each constant that it is called with."""
        return super().get_call_template(tuple(map(types.unliteral, arguments)), keywords)
