"""Reads the free-form part of `vitalfew analyze`: the files, and any setting as an option."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import orjson

from vitalfew.errors import InputError, quoted
from vitalfew.schema.analysis import METHODS, parse
from vitalfew.schema.tables import ReadOptions

_LIST_OPTIONS, _TEXT_OPTIONS = ("text", "missing"), ("sheet", "encoding")


def read_arguments(
    words: Sequence[str], method: str | None
) -> tuple[list[Path], ReadOptions, dict[str, Any] | None]:
    """The files, how to read them, and the method with its settings."""
    files: list[str] = []
    reading: dict[str, Any] = {}
    settings = _value(method) if method and method.lstrip().startswith("{") else {"name": method}
    remaining = iter(words)
    for word in remaining:
        if not word.startswith("--"):
            files.append(word)
            continue
        option, equals, attached = word.partition("=")
        if (text := attached if equals else next(remaining, None)) is None:
            raise InputError(f"The option {option} needs a value.")
        name = option[2:].replace("-", "_")
        if name in _LIST_OPTIONS:
            reading.setdefault(name, []).extend(split_names([text]))
        elif name in ReadOptions.model_fields:
            reading[name] = text if name in _TEXT_OPTIONS else _value(text)
        else:
            settings[name] = _value(text)
    if not files:
        raise InputError("Name a table file. Found: none.")
    if method is None and (given := list(settings)[1:]):
        raise InputError(" ".join(map(_lacks_method, given)))
    for file in files:
        if not Path(file).exists() or Path(file).is_dir():
            raise InputError(f"There is no file {file}.")
    return list(map(Path, files)), parse(ReadOptions, reading), None if method is None else settings


def _lacks_method(setting: str) -> str:
    option = "--" + setting.replace("_", "-")
    if owners := [name for name, spec in METHODS.items() if setting in spec.model_fields]:
        choices = " or ".join(f"--method {name}" for name in owners)
        return f"{option} is a method's setting: add {choices}."
    return f"There is no option {option}, and no method has that setting. See --help."


def split_names(options: Iterable[str]) -> list[str]:
    """`A,B`, or a JSON list where a name holds a comma."""
    return [
        name
        for option in options
        for name in (
            _value(option) if option.startswith('["') else map(str.strip, option.split(","))
        )
    ]


def _value(text: str) -> Any:
    try:
        return orjson.loads(text)
    except orjson.JSONDecodeError as error:
        if text.lstrip().startswith(("{", "[")):
            raise InputError(f"{quoted(text)} is not valid JSON: {error}.") from None
        return text
