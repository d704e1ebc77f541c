"""Random conditions on a public form of e.id. The table "other" has each text form of its ids, and "keys" the key."""

KEY = "'\\x000102030405060708090a0b0c0d0e0f'::bytea"
TEXT_FORMS = {
    "base62": "timeflake_to_base62({id})",
    "hex": "timeflake_to_hex({id})",
    "ulid": "timeflake_to_ulid({id})",
    "typeid": "timeflake_to_typeid({id}, {prefix})",
}
DAMAGE = ["upper({})", "lower({})", "' ' || {}", "'0' || {}", "left({}, -1)", "reverse({})", "NULL::text"]


def lookup(queries, joins):
    def given(kind, value):
        return queries.choice([queries.argument(kind, value)] * 2 + [f"(SELECT {value})"])

    def written(id, key, prefix):
        return text_form.format(id=f"timeflake_conceal({id}, {key})" if is_concealed else id, prefix=prefix)

    def value():
        if joins and queries.random() < 0.3:
            return queries.choice([written("o.id", key, prefix), f"o.{name}" if name else "o.concealed"])
        right = written(f"'{queries.choice(queries.ids)}'::uuid", KEY, "'post'")
        damage = queries.choice(["{}"] * 3 + [queries.choice(DAMAGE) if name else "NULL::uuid"])
        return given(kind, f"({damage.format(right)})")

    name = queries.choice([*TEXT_FORMS, None])
    text_form, kind = (TEXT_FORMS[name], "text") if name else ("{id}", "uuid")
    is_concealed = not name or queries.random() < 0.5
    key = queries.choice([given("bytea", KEY)] * 5 + ["(SELECT key FROM keys)"] * 4 + ["(SELECT NULL::bytea)"])
    prefix = given("text", "'post'::text")
    form, values = written("e.id", key, prefix), ", ".join(value() for _ in range(3))
    return queries.choice(
        [
            f"{form} = {value()}",
            f"{form} = {value()}",
            f"{value()} = {form}",
            f"{form} IN ({values})",
            f"{form} = ANY (ARRAY[{values}])",
            f"{form} = ANY (ARRAY(SELECT unnest(ARRAY[{values}])))",
            f"{form} IN (SELECT {written('id', key, prefix)} FROM other)",
            f"{form} {queries.choice(['= ALL', '<> ALL', '<> ANY', '< ANY'])} (ARRAY[{values}])",
        ]
    )
