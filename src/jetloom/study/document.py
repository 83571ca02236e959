"""YAML files, read with the line of every key, so that an error can point at it."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar, get_args

import yaml
from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from jetloom.errors import JetloomError, suggest

Key = tuple[str | int, ...]
_Schema = TypeVar("_Schema", bound=BaseModel)
MAX_BYTES, MAX_VALUES, MAX_DEPTH = 10_000_000, 200_000, 30


class _Loader(yaml.SafeLoader):
    """YAML 1.1 takes 1e-3 for text."""

    def flatten_mapping(self, node: yaml.MappingNode) -> None:
        """On copies of the mappings that `<<` names, in which their own merged keys would otherwise show twice."""

        def copied(value: Any) -> Any:
            if isinstance(value, yaml.SequenceNode):
                return yaml.SequenceNode(value.tag, [copied(item) for item in value.value], value.start_mark)
            return yaml.MappingNode(value.tag, list(value.value)) if isinstance(value, yaml.MappingNode) else value

        node.value = [(key, copied(value) if key.value == "<<" else value) for key, value in node.value]
        super().flatten_mapping(node)
        node.value = list({str(key.value): (key, value) for key, value in node.value}.values())


_Loader.add_implicit_resolver(
    "tag:yaml.org,2002:float", re.compile(r"[-+]?(\d+\.?\d*|\.\d+)[eE][-+]?\d+$"), list("-+.0123456789")
)


@dataclass
class Document:
    """One or more files' content, later ones overriding earlier ones, and where each key was written."""

    data: dict[str, Any] = field(default_factory=dict)
    places: dict[Key, str] = field(default_factory=dict)

    def read(self, path: Path) -> "Document":
        try:
            if path.stat().st_size > MAX_BYTES:
                raise JetloomError(f"{path} is over {MAX_BYTES // 10**6} MB. Name files by glob patterns.")
            loader = _Loader(path.read_bytes())
            root = loader.get_single_node()
            if not isinstance(root, yaml.MappingNode):
                raise JetloomError(f"{path} holds no `key: value` lines. See `jetloom init demo` for an example.")
            self.places[()] = str(path)
            self.update(self._convert(loader, root, (), path))
        except yaml.MarkedYAMLError as error:
            line = error.problem_mark.line + 1 if error.problem_mark else 1
            raise JetloomError(
                f"{path}, line {line}: not valid YAML: {error.problem}. Use plain spaces (no tabs or no-break "
                "ones), start comments with #, and put quotes round text that holds a colon."
            ) from error
        except (yaml.YAMLError, RecursionError) as error:
            raise JetloomError(f"{path} cannot be read as YAML ({error}). Save it as plain UTF-8 text.") from error
        return self

    def update(self, changes: dict[str, Any]) -> None:
        self.data = _merged(self.data, changes)

    def _convert(self, loader: _Loader, node: yaml.Node, key: Key, path: Path) -> Any:
        if len(key) > MAX_DEPTH or len(self.places) > MAX_VALUES:
            raise JetloomError(f"{path} has over {MAX_VALUES} values or {MAX_DEPTH} levels. Look for a looping alias.")
        if isinstance(node, yaml.SequenceNode):
            children = dict(enumerate((item, item) for item in node.value))
        elif isinstance(node, yaml.MappingNode):
            names = [str(name.value) for name, _ in node.value]
            if len(set(names)) < len(names):
                again = next(name for i, (name, _) in enumerate(node.value) if names[i] in names[:i])
                raise JetloomError(
                    f"{path}, line {again.start_mark.line + 1}: {again.value!r} is given twice. Remove one."
                )
            merged = yaml.MappingNode(node.tag, list(node.value))
            loader.flatten_mapping(merged)
            children = {str(name.value): (name, value) for name, value in merged.value}  # type: ignore[misc]
        else:
            return loader.construct_object(node)
        converted = {}
        for name, (start, value) in children.items():
            self.places[*key, name] = f"{path}, line {start.start_mark.line + 1}"
            converted[name] = self._convert(loader, value, (*key, name), path)
        return list(converted.values()) if isinstance(node, yaml.SequenceNode) else converted

    def where(self, key: Key) -> str:
        place = next((self.places[key[:n]] for n in range(len(key), -1, -1) if key[:n] in self.places), "The study")
        return f"{place}: {'.'.join(map(str, key))}" if key else place

    @contextmanager
    def at(self, *key: str | int) -> Iterator[None]:
        """Give errors raised in the block the file, line and key that they are about."""
        try:
            yield
        except JetloomError as error:
            raise JetloomError(f"{self.where(key)}: {error}") from error

    def validate(self, schema: type[_Schema]) -> _Schema:
        return self.validate_part(schema, self.data)

    def validate_part(self, schema: type[_Schema], data: Any, *key: str | int) -> _Schema:
        """`data` is what stands at `key`."""
        try:
            return schema.model_validate(data)
        except ValidationError as error:
            # A mistyped key is also a missing one, and the first of these says more.
            faults = sorted(error.errors(), key=lambda fault: fault["type"] != "extra_forbidden")
            lines = [f"{self.where((*key, *_key(fault)))}: {_explain(fault, schema)}" for fault in faults[:10]]
            raise JetloomError("\n".join(lines)) from error


def _merged(old: Any, new: Any) -> Any:
    if isinstance(old, dict) and isinstance(new, dict):
        return old | {key: _merged(old.get(key), value) for key, value in new.items()}
    return new


def _key(fault: ErrorDetails) -> Key:
    return tuple(part for part in fault["loc"] if "[" not in str(part))  # without pydantic's marks for keys and unions


def _explain(fault: ErrorDetails, schema: type[BaseModel]) -> str:
    match fault["type"]:
        case "extra_forbidden":
            return f"Unknown key. {suggest(str(fault['loc'][-1]), _keys_at(schema, fault['loc'][:-1]))}"
        case "missing":
            return "This key is required. Add it."
        case "literal_error":
            return f"{fault['input']!r} is not a choice. " + suggest(
                str(fault["input"]), re.findall(r"'([^']*)'", fault["ctx"]["expected"])
            )
        case "value_error":
            return str(fault["ctx"]["error"])
        case "model_type" | "dict_type":
            return f"Expected `key: value` entries here, not {fault['input']!r:.60}. Check the indentation."
    return f"{fault['msg']}, not {fault['input']!r:.60}."


def _keys_at(annotation: Any, key: Sequence[str | int]) -> list[str]:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        fields = {field.alias or name: field for name, field in annotation.model_fields.items()}
        return _keys_at(fields[str(key[0])].annotation, key[1:]) if key else list(fields)
    if getattr(annotation, "__origin__", None) is dict:
        return _keys_at(get_args(annotation)[1], key[1:])
    return [name for option in get_args(annotation) for name in _keys_at(option, key)]
