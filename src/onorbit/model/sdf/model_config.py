"""Finds the file that a Gazebo model folder stands for."""

from pathlib import Path

from onorbit.base.errors import InputError, Location
from onorbit.model.context import ReadContext
from onorbit.model.description import Settings
from onorbit.model.packages import existing
from onorbit.model.sdf.documents import NEWEST_VERSION, Version, parse_version
from onorbit.model.sdf.elements import find_all, settings_of
from onorbit.model.xml.files import read_xml

_CONFIG_NAMES = ("model.config", "manifest.xml")


def model_file(folder_or_config: Path, context: ReadContext) -> Path:
    """Return the newest readable version that model.config lists or, without that file, model.sdf."""
    is_folder = folder_or_config.is_dir()
    folder = folder_or_config if is_folder else folder_or_config.parent
    configs = [folder / name for name in _CONFIG_NAMES if (folder / name).is_file()]
    usual = folder / "model.sdf"
    if is_folder and not configs:
        if usual.is_file():
            return usual
        raise InputError("holds neither model.config nor model.sdf", Location(folder), "Name the model's file.")
    try:
        entry = _best_entry(settings_of(read_xml(configs[0] if is_folder else folder_or_config, context)))
    except InputError as problem:
        # Many published configs have a stray < or & in the author's address.
        if not is_folder or not usual.is_file():
            raise
        context.notes.add("warning", f"{problem.cause.rstrip('.')}; model.sdf is read instead", problem.where)
        return usual
    file = existing(folder / entry.text.replace("\\", "/"))
    if file is None or not file.is_file():
        raise InputError(f"the model's file '{entry.text}' is not in {folder}", entry.where, "Correct its name.")
    return file


def _best_entry(config: Settings) -> Settings:
    if entries := [entry for entry in find_all(config, "sdf") if entry.text]:
        return max(entries, key=_preference)
    raise InputError("names no model file", config.where, 'Add <sdf version="1.11">model.sdf</sdf>.')


def _preference(entry: Settings) -> tuple[bool, Version]:
    version = parse_version(entry.attributes.get("version", "")) or (0, 0)
    return version <= NEWEST_VERSION, version
