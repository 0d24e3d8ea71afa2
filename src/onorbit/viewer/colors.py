"""The colours of trails and curves, which are told apart on a dark ground."""

PALETTE = ("#56b4e9", "#e69f00", "#2fc48d", "#f0e442", "#cc79a7", "#ff6b4a", "#b9b9ff", "#d0d0d0")


def rgb(color: str) -> tuple[int, ...]:
    return tuple(bytes.fromhex(color[1:]))
