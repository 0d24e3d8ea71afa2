"""What holds at one place in a launch file, and the substitutions that draw on it."""

import os
import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path

from onorbit.base.errors import InputError, Location, list_choices
from onorbit.importers.launch.expressions import evaluate
from onorbit.importers.launch.words import as_one_word, resolve_name, typed
from onorbit.importers.launch.workspace import Workspace

MAX_TEXT = 2_000_000  # characters, with substitutions made

_SUBSTITUTION = re.compile(r"\$\(([^$()]*)\)|\$\(")
_WORDS_TAKEN = {"arg": 1, "find": 1, "env": 1, "anon": 1, "dirname": 0}


@dataclass
class Scope:
    file: Path
    workspace: Workspace
    args: dict[str, str]
    namespace: str = "/"
    declared: set[str] = field(default_factory=set)
    remaps: dict[str, str] = field(default_factory=dict)  # as written
    private: dict[str, tuple[object, Location]] = field(default_factory=dict)  # ~parameters, for the nodes that follow
    takes_all_args: bool = False
    depth: int = 0

    def inner(self, namespace: str) -> "Scope":
        """Return the scope of a group, an include or a node. What is set in it stays in it."""
        return replace(
            self,
            namespace=resolve_name(namespace, self.namespace),
            args=dict(self.args),
            declared=set(self.declared),
            remaps=dict(self.remaps),
            private=dict(self.private),
            depth=self.depth + 1,
        )

    def substitute(self, text: str, where: Location) -> str:
        functions: dict[str, Callable[..., str]] = {
            "arg": self._arg,
            "find": lambda package: as_one_word(self.workspace.find(package)),
            "env": _variable,
            "optenv": lambda name, *default: os.environ.get(name, " ".join(default)),
            "anon": lambda name: f"{name}_anonymous",  # the same in every run
            "dirname": lambda: as_one_word(self.file.parent),
        }
        length = len(text)

        def one(found: re.Match[str]) -> str:
            nonlocal length
            command, *words = (found[1] or "").split() or [""]
            if command not in functions or len(words) != _WORDS_TAKEN.get(command, len(words) or 1):
                raise _malformed(command, text[found.start() :], list(functions))
            value = functions[command](*words)
            if (length := length + len(value)) > MAX_TEXT:
                raise InputError(f"the substitutions make more than the limit of {MAX_TEXT:,} characters")
            return value

        try:
            if whole := re.fullmatch(r"\s*\$\(eval\s(.*)\)\s*", text, re.DOTALL):
                args = {name: typed(value) for name, value in self.args.items()}
                return evaluate(whole[1], args, {**functions, "arg": lambda name: typed(self._arg(name))})
            return _SUBSTITUTION.sub(one, text)
        except InputError as problem:
            raise InputError(problem.cause, where, problem.mend) from None

    def _arg(self, name: str) -> str:
        if name in self.args:
            return self.args[name]
        if name in self.declared:
            mend = f"Give it with --set args.{name}=VALUE, or in the <include> of this file."
            raise InputError(f"the arg '{name}' has no value", mend=mend)
        raise InputError(f"no arg '{name}' is declared above this line", mend=list_choices(name, self.args))


def _variable(name: str) -> str:
    if name not in os.environ:
        raise InputError(f"the environment variable {name} is not set", mend="Set it, or use $(optenv).")
    return os.environ[name]


def _malformed(command: str, rest: str, known: list[str]) -> InputError:
    shown = "".join(rest[:60].partition(")")[:2])
    if rest.startswith("$(eval"):
        return InputError("$(eval) must be the whole of its attribute", mend="Join the other parts inside it with +.")
    if command in ("var", "find-pkg-share"):
        return InputError(f"{shown} belongs to ROS 2's launch files, which are not read", mend="Write a scenario.")
    if command and command not in known:
        return InputError(f"{shown} is no substitution", mend=list_choices(command, [*known, "eval"]))
    return InputError(f"{shown} is malformed", mend="Write it like $(arg name). Substitutions do not nest.")
