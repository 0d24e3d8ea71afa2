"""The arguments that a scenario or the command line gives to xacro."""

from collections.abc import Mapping

from onorbit.base.errors import InputError
from onorbit.model.xml.values import argument_text


class Arguments(dict[str, str]):
    """Remembers which arguments the files declared or asked for."""

    def __init__(self, given: Mapping[str, object]) -> None:
        super().__init__({name: argument_text(value) for name, value in given.items()})
        self.asked: dict[str, None] = {}

    def __contains__(self, name: object) -> bool:
        self.asked[str(name)] = None
        return super().__contains__(name)

    def __getitem__(self, name: str) -> str:
        if name not in self:
            mend = f"Give it as `args: {{{name}: VALUE}}` in the scenario, or --arg {name}=VALUE to `onorbit inspect`."
            raise InputError(f"the xacro argument '{name}' has no value", mend=mend)
        return super().__getitem__(name)
