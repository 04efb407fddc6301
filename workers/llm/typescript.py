"""A reply type as TypeScript, for the prompt. Not every server shows the model its decoder's schema.

pydantic-ai's prompted output would show the JSON schema, which takes twice the tokens in every call.
"""

import json

from workers.llm.messages import Schema

_BOUNDS = (
    *("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"),
    *("minLength", "maxLength", "minItems", "maxItems", "pattern", "format"),
)


def as_typescript(schema: Schema) -> str:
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
