"""A scenario as a snapshot file has it: its document, and what it read from other files."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from onorbit.base.notes import Notes
from onorbit.documents.inputs import Inputs
from onorbit.model.description import Material
from onorbit.model.shapes import Mesh, Texture
from onorbit.orbit.reference import ReferenceOrbit
from onorbit.scenario.scenario import Scenario, scenario_of
from onorbit.snapshots.codec import decode, encode


def store_scenario(scenario: Scenario, own: list[Any]) -> bytes:
    """Any object of the user's own that it names is added to `own`."""
    images: dict[Texture, Texture] = {}

    def content(texture: Texture) -> Texture:
        if isinstance(texture, Path) and texture not in images:
            with suppress(OSError):  # a camera will tell of it
                images[texture] = texture.read_bytes()
        return images.get(texture, texture)

    def with_images(record: Any) -> Any:
        """Only a camera reads them, and so perhaps not before the snapshot is opened."""
        if isinstance(record, Mesh):
            return replace(record, textures=tuple((faces, content(texture)) for faces, texture in record.textures))
        return (
            replace(record, texture=content(record.texture))
            if isinstance(record, Material) and record.texture
            else record
        )

    stored = {"document": scenario.document, "inputs": dict(scenario.inputs.found), "classes": dict(scenario.classes)}
    return encode(stored, own, with_images)


def stored_scenario(content: bytes, own: list[Any], custom_orbit: ReferenceOrbit | None) -> Scenario:
    stored = decode(content, own)
    inputs = Inputs(stored["inputs"], is_sealed=True)
    return scenario_of(stored["document"], Notes(), custom_orbit, inputs=inputs, classes=stored["classes"])
