"""The base of the sections whose keys are mostly headings."""

from typing import Any

from pydantic import model_validator

from onorbit.base.keys import Keys


class HeadingKeys(Keys):
    """A key with no value is as good as absent, so the lines under a heading can all be commented out."""

    @model_validator(mode="before")
    @classmethod
    def _drop_empty_keys(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        return {key: value for key, value in given.items() if value is not None or key not in cls.model_fields}
