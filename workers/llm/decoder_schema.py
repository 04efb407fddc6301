"""A reply type's schema for constrained decoding. pydantic-ai then fits it to each provider's rules."""

from pydantic_ai import JsonSchemaTransformer

from workers.llm.messages import Dialect, Schema


def decoder_schema(schema: Schema, dialect: Dialect) -> Schema:
    # Older builds of llama.cpp do not resolve references.
    return _BareShape(schema, strict=dialect == "hosted", prefer_inlined_defs=dialect != "hosted").walk()


class _BareShape(JsonSchemaTransformer):
    """Without what the prompt says already, which would add 700 tokens to each step of a worker."""

    def transform(self, schema: Schema) -> Schema:
        # llama.cpp answers 500 to a maxLength of 2,000. Bounds are checked when the reply is read.
        left_out = {"title", "description", "default", "minLength", "maxLength"}
        if self.strict:  # a small local model needs it, or it repeats an item until it is cut off
            left_out.add("maxItems")
        return {keyword: value for keyword, value in schema.items() if keyword not in left_out}
