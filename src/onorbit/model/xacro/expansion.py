"""Runs the xacro library with no ROS installed.

The library keeps its state in module globals, so each expansion executes a private copy of the module. In that
copy, the functions that find packages, open files and print are replaced by ours.
"""

import importlib.util
import io
import os
import re
import sys
import traceback
from collections.abc import Iterable, Mapping
from functools import partial
from pathlib import Path
from types import FrameType, SimpleNamespace
from typing import Any

from onorbit.base.errors import InputError, Location, list_choices
from onorbit.base.notes import NoteKind
from onorbit.base.text_files import read_text
from onorbit.model import limits
from onorbit.model.context import ReadContext
from onorbit.model.resources import BUILT_IN_PACKAGES, MissingResource
from onorbit.model.xacro.arguments import Arguments
from onorbit.model.xacro.budget import Budget
from onorbit.model.xacro.dom import CountingDocument, node_location, to_lxml
from onorbit.model.xml.tree import Element, parse_xml

# A file may include itself behind a condition, so only a long run of that is a cycle.
MAX_REENTRIES = 16


def expand_xacro(root: Element, path: Path, context: ReadContext, args: Mapping[str, object]) -> Element:
    return _Expansion(path, context, args).run(root)


class _Expansion:
    def __init__(self, path: Path, context: ReadContext, args: Mapping[str, object]) -> None:
        self._path, self._context, self._given = path, context, list(args)
        self._arguments = Arguments(args)
        self._document = CountingDocument()
        self._budget = Budget()
        spec = importlib.util.find_spec("xacro")
        assert spec is not None
        assert spec.loader is not None
        xacro: Any = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(xacro)
        self._xacro, self._plain_substitute, self._plain_evaluate = xacro, xacro.eval_extension, xacro.eval_text
        xacro.parse, xacro.open = self._parse, self._open_yaml
        xacro.eval_extension, xacro.eval_text = self._substitute, self._evaluate
        self._plain_resolve, xacro.resolve_macro = xacro.resolve_macro, self._resolve_macro
        xacro.print_location = xacro.remove_previous_comments = lambda *_nodes: ""
        xacro.warning = self._note_library_warning
        inform, warn = partial(self._note, "info"), partial(self._note, "warning")
        # What a model's own expressions can call.
        dict.update(xacro._global_symbols["xacro"], message=inform, warning=warn, error=warn, print_location=str)

    def run(self, root: Element) -> Element:
        self._xacro.init_stacks(str(self._path))
        try:
            self._document.appendChild(self._document.from_lxml(root))
            self._xacro.process_doc(self._document, mappings=self._arguments)
        except Exception as problem:  # An expression can raise anything.
            raise self._explain(problem) from None
        self._context.xacro_args.update(self._arguments.asked)
        for name in self._given:
            if name not in self._arguments.asked and root.tag != "scenario":  # Stonefish's reader may yet use it
                choices = f" {list_choices(name, self._arguments.asked)}" if self._arguments.asked else ""
                text = f"the xacro argument '{name}' is never used.{choices}"
                self._context.notes.add("warning", text, Location(self._path))
        return to_lxml(self._document.documentElement)

    def _explain(self, problem: Exception) -> InputError:
        where = self._place(reversed([frame for frame, _ in traceback.walk_tb(problem.__traceback__)]))
        cause: Any = problem
        while getattr(cause, "exc", None) is not None:
            cause = cause.exc
        if isinstance(cause, InputError):
            return InputError(cause.cause, cause.where if cause.where.file else where, cause.mend)
        if isinstance(cause, RecursionError):
            mend = "Give a macro that calls itself a condition that ends it, within about 200 calls."
            return InputError("xacro's macros or properties nest too deeply", where, mend)
        text = " ".join(str(problem).split()) or type(cause).__name__
        if "unknown macro name" in text:
            return InputError(f"xacro: {text}", where, "Define the macro, or include its file, above this line.")
        return InputError(f"xacro: {text}", where)

    def _place(self, frames: Iterable[FrameType]) -> Location:
        """Return the location of the node that the innermost of xacro's frames is working on."""
        for frame in frames:
            if frame.f_globals is vars(self._xacro) and (location := node_location(frame.f_locals.get("node"))):
                return location
        return Location(self._path)

    def _here(self) -> Location:
        return self._place(frame for frame, _ in traceback.walk_stack(sys._getframe()))

    def _note(self, kind: NoteKind, *words: object, **_print_options: object) -> str:
        text = " ".join(word for part in words for word in str(part).split())
        self._context.notes.add(kind, f"xacro: {text}", self._here())
        return ""

    def _note_library_warning(self, text: str) -> None:
        """Most of these are about style, and change nothing."""
        self._note("warning" if "matched no files" in text or "unknown attribute" in text else "info", text)

    def _resolve_macro(self, name: str, macros: Any, symbols: Any) -> Any:
        found = self._plain_resolve(name, macros, symbols)
        self._budget.spend_call(found[2].body, found[0])
        return found

    def _evaluate(self, text: str, symbols: Any) -> Any:
        value = self._plain_evaluate(text, symbols) if "$" in text else text
        self._budget.spend_text(value)
        return value

    def _substitute(self, text: str) -> str:
        """Evaluate one `$(...)`."""
        folder = Path(os.path.abspath(self._xacro.filestack[-1])).parent
        words = text[2:-1].split()
        if words == ["dirname"]:
            return str(folder)
        if len(words) != 2 or words[0] not in ("find", "find-pkg-share"):
            return self._plain_substitute(text)
        if (BUILT_IN_PACKAGES / words[1]).is_dir():
            return text  # Each file is sought by itself, since the user's copy of the package may lack ours.
        for start in (folder, self._path.parent):
            try:
                return os.path.abspath(self._context.resources.locate(text, start, Location()))
            except MissingResource:
                continue
        # Left for whatever opens the file: the package may hold only a visual mesh or a plugin's settings.
        return text

    def _locate(self, name: str) -> Path:
        """Find a file whose name xacro has already joined to the current folder."""
        unresolved = re.search(r"\$\(find.*|(?:package|model|file)://.*", name)
        uri = unresolved[0] if unresolved else os.path.abspath(name)
        return self._context.resources.locate(uri, self._path.parent, Location())

    def _open_yaml(self, name: str) -> io.StringIO:
        path = self._locate(name)
        stream = io.StringIO(read_text(path, limits.MAX_XML_BYTES, self._context.notes))
        stream.name = str(path)  # for the YAML parser's messages
        return stream

    def _parse(self, _text: None, name: str) -> SimpleNamespace:
        stack = self._xacro.filestack
        try:
            path = self._locate(name)
        except MissingResource as missing:
            stack.pop()
            # xacro skips an optional include only when its cause is an OSError.
            absent: Any = FileNotFoundError()
            absent.exc = missing
            raise self._xacro.XacroException(exc=absent) from None
        stack[-1] = os.path.abspath(path)
        if stack.count(stack[-1]) > MAX_REENTRIES:
            start = len(stack) - 2 - stack[-2::-1].index(stack[-1])
            cycle = " -> ".join(Path(file).name for file in stack[start:])
            raise InputError(f"the includes form a cycle: {cycle}", mend="Remove one of them.")
        return SimpleNamespace(documentElement=self._document.from_lxml(parse_xml(Path(stack[-1]), self._context)[0]))
