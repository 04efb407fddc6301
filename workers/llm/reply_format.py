"""A reply type as text for the model, as a schema for its decoder, and back from the model's text."""

import json
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

Schema = dict[str, Any]
T = TypeVar("T", bound=BaseModel)

MAX_PROBLEMS = 8
_BOUNDS = (
    *("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"),
    *("minLength", "maxLength", "minItems", "maxItems", "pattern", "format"),
)


def describe(schema: Schema) -> str:
    """The schema as TypeScript, which takes fewer tokens. A decoder's schema is not shown to every model."""
    types = [_declaration(name, part) for name, part in schema.get("$defs", {}).items()]
    return "\n".join([*types, _declaration("TheReply", schema)])


def _declaration(name: str, schema: Schema) -> str:
    about = f"// {_one_line(schema['description'])}\n" if "description" in schema else ""
    return f"{about}type {name} = {_type(schema)}"


def _type(schema: Schema) -> str:
    match schema:
        case {"$ref": str(reference)}:
            return reference.rpartition("/")[2]
        case {"const": value}:
            return _json(value)
        case {"enum": values}:
            return " | ".join(map(_json, values))
        case {"anyOf": choices} | {"oneOf": choices}:
            return " | ".join(map(_type, choices))
        case {"prefixItems": items}:
            return f"[{', '.join(map(_type, items))}]"
        case {"items": item}:
            inner = _type(item)
            return f"({inner})[]" if " | " in inner else f"{inner}[]"
        case {"properties": fields}:
            needed = _required(schema)
            return "{\n" + "".join(_field(name, part, name in needed) for name, part in fields.items()) + "}"
        case {"additionalProperties": dict(value)}:
            return f"Record<string, {_type(value)}>"
    return str(schema.get("type", "any"))


def _field(name: str, schema: Schema, required: bool) -> str:
    notes = [_one_line(schema.get("description", ""))]
    notes += [f"{bound} {schema[bound]}" for bound in _BOUNDS if bound in schema]
    default = schema.get("default")
    if default and not required and not isinstance(default, dict):
        notes.append(f"Default {_json(default)}")
    note = " ".join(filter(None, notes))
    return f" {name}{'' if required else '?'}: {_type(schema)}{f' // {note}' if note else ''}\n"


def _required(schema: Schema) -> list[str]:
    # A union's tag has a default in Python, but a reply cannot be read without it.
    named = schema.get("required", ())
    return [name for name, part in schema["properties"].items() if name in named or "const" in part]


def _one_line(text: str) -> str:
    return " ".join(text.split())


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


class NotConstrainable(Exception):
    """A strict decoder would turn this type away or, worse, leave its open mappings empty."""


def constraint(schema: Schema, *, strict: bool) -> Schema:
    """The bare shape, in the subset that all decoders take. Bounds are checked when the reply is read.

    Hosted decoders (`strict`) want every field required, and count references cheaply.
    Local ones lose nested references, and save time on the fields that they may leave out.
    """
    definitions = schema.get("$defs", {})

    def shape(part: Schema, within: tuple[str, ...]) -> Schema:
        match part:
            case {"$ref": str(reference)}:
                name = reference.rpartition("/")[2]
                if name in within:
                    raise NotConstrainable
                inlined = shape(definitions[name], (*within, name))
                if not strict:
                    return inlined
                kept[name] = inlined
                return {"$ref": reference}
            case {"anyOf": choices} | {"oneOf": choices}:
                return {"anyOf": [shape(choice, within) for choice in choices]}
            case {"const": value, "type": kind}:
                return {"type": kind, "enum": [value]}
            case {"properties": fields}:
                return {
                    "type": "object",
                    "properties": {name: shape(field, within) for name, field in fields.items()},
                    "required": list(fields) if strict else _required(part),
                    "additionalProperties": False,
                }
            case {"items": item}:
                # Without a bound, a small model repeats an item until it is cut off.
                bound = {} if strict or "maxItems" not in part else {"maxItems": part["maxItems"]}
                return {"type": "array", "items": shape(item, within), **bound}
            case {"type": "string" | "integer" | "number" | "boolean" | "null"}:
                return {key: part[key] for key in ("type", "enum") if key in part}
        raise NotConstrainable

    kept: Schema = {}
    root = shape(schema, ())
    return root | {"$defs": kept} if kept else root


def parse(reply_type: type[T], text: str) -> T | str:
    """The reply, or what is wrong with it. Words or a code fence around the object do no harm."""
    start, end = text.find("{"), text.rfind("}")
    if not 0 <= start < end:
        return "It holds no JSON object."
    try:
        # Where every field has a default, a misspelt one would otherwise pass as an empty answer.
        return reply_type.model_validate_json(text[start : end + 1], extra="forbid")
    except ValidationError as error:
        problems = error.errors()[:MAX_PROBLEMS]
        return "\n".join(f"{'.'.join(map(str, p['loc'])) or 'reply'}: {p['msg']}" for p in problems)
