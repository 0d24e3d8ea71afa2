"""Names, values and command lines, as roslaunch reads them."""

import shlex
from collections.abc import Mapping
from contextlib import suppress

from onorbit.base.errors import InputError, Location
from onorbit.parts.ros_names import absolute_name

# In a path that we put into a text, these hide as private-use characters, so that it stays one word of a command line.
_SPECIAL, _HIDDEN = " '\"\\", "\ue000\ue001\ue002\ue003"
_HIDE, _REVEAL = str.maketrans(_SPECIAL, _HIDDEN), str.maketrans(_HIDDEN, _SPECIAL)


def as_one_word(path: object) -> str:
    return str(path).translate(_HIDE)


def plain(text: str) -> str:
    return text.translate(_REVEAL)


def split_words(line: str, where: Location) -> list[str]:
    try:
        return [plain(word) for word in shlex.split(line.replace("\N{NO-BREAK SPACE}", " "))]
    except ValueError as problem:
        raise InputError(f"the command line cannot be split: {problem}", where, "Check its quotes.") from None


def split_options(
    words: list[str], value_counts: Mapping[str, int], where: Location
) -> tuple[list[tuple[str, list[str]]], list[str]]:
    """Return each option with its values, and the other words. An option that is not listed takes no value."""
    options, others, rest = [], [], [word for word in words if ":=" not in word][::-1]
    while rest:
        word = rest.pop()
        option, equals, value = word.partition("=")
        count = value_counts.get(word, 0)
        if not word.startswith("-"):
            others.append(word)
        elif equals:
            options.append((option, [value]))
        elif count <= len(rest):
            options.append((word, [rest.pop() for _ in range(count)]))
        else:
            raise InputError(f"{word} lacks a value", where, f"Give {count} after it.")
    return options, others


def typed(text: str) -> object:
    """Return a number or a boolean, if that is what the text looks like."""
    with suppress(ValueError):
        if "." in text:
            return float(text)
        if "_" not in text:
            return int(text)
    return {"true": True, "false": False}.get(text.lower(), text)


def resolve_name(name: str, namespace: str) -> str:
    name = name.strip()
    return absolute_name(name if name.startswith("/") else f"{namespace}/{name}")
