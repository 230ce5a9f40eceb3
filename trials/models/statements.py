"""Cached SQL for the hot paths: a live step and an import.

Compiling a query in the ORM takes several times as long as executing it. Postgres receives
new rows as one JSON parameter for each table, because psycopg adapts parameters one at a time, and
parses a statement with more than 50 of them again on every call.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from itertools import batched
from typing import Any, NamedTuple

from django.db import DEFAULT_DB_ALIAS, connections, models, transaction
from django.db.backends.base.base import BaseDatabaseWrapper
from pydantic_core import to_json

INSERT_BATCH_SIZE = 2000

type Fields = Sequence[models.Field[Any, Any]]


class Statement(NamedTuple):
    sql: str
    fields: Fields

    def get_parameters(self, row: models.Model, database: BaseDatabaseWrapper) -> list[Any]:
        attributes = vars(row)
        return [
            field.get_db_prep_save(attributes[field.attname], database) for field in self.fields
        ]

    def get_values(self, row: models.Model) -> dict[Any, Any]:
        """Return the values by column name, without conversion."""
        attributes = vars(row)
        return {str(field.column): attributes[field.attname] for field in self.fields}


def select_row[Row: models.Model](model: type[Row], field: str, value: object) -> Row | None:
    """Return the row whose unique `field` equals `value`, or None."""
    database = connections[DEFAULT_DB_ALIAS]
    sql, key, converters = _build_select(model, field)
    with database.cursor() as cursor:
        cursor.execute(sql, [key.get_db_prep_value(value, database)])
        stored_values = cursor.fetchone()
    if stored_values is None:
        return None
    values = list(stored_values)
    for index, column, convert in converters:
        values[index] = convert(values[index], column, database)
    return model.from_db(DEFAULT_DB_ALIAS, (), values)


def save_if_unchanged(
    row: models.Model,
    field_names: tuple[str, ...],
    *,
    expected: Mapping[str, Any],
    new_rows: Sequence[models.Model],
) -> bool:
    """Atomically update `field_names` and insert `new_rows`, if the row matches `expected`.

    The UPDATE holds the row lock until the commit. A concurrent writer waits for it, no longer
    matches, and writes nothing. The ids of `new_rows` are not read back.
    """
    database = connections[DEFAULT_DB_ALIAS]
    update = _build_update(type(row), field_names, tuple(expected))
    parameters = [*update.get_parameters(row, database), *expected.values()]
    rows_by_model = defaultdict(list)
    for new_row in new_rows:
        rows_by_model[type(new_row)].append(new_row)

    with database.cursor() as cursor:
        if database.vendor == "postgresql":  # One round trip, including the commit.
            for model, rows in rows_by_model.items():
                parameters.append(_encode_json(list(map(_build_insert(model).get_values, rows))))
            cursor.execute(_chain_statements(update.sql, *rows_by_model), parameters)
            return bool(cursor.rowcount)
        inserts = {}  # Built before the transaction, which blocks every other writer.
        for model, rows in rows_by_model.items():
            insert = _build_insert(model)
            inserts[insert.sql] = [insert.get_parameters(new_row, database) for new_row in rows]
        with transaction.atomic():
            if not cursor.execute(update.sql, parameters).rowcount:
                return False
            for sql, parameter_rows in inserts.items():
                cursor.executemany(sql, parameter_rows)
            return True


def insert_all(
    template: models.Model, field_names: tuple[str, ...], rows: Iterable[Sequence[Any]]
) -> None:
    """Insert a copy of `template` for each of `rows`, which has the values of `field_names`.

    Unlike `bulk_create`, this builds no model instances. Ids are not read back.
    """
    database, model = connections[DEFAULT_DB_ALIAS], type(template)
    insert, fields = _build_insert(model), _get_fields(model, field_names)
    with database.cursor() as cursor:
        for batch in batched(rows, INSERT_BATCH_SIZE, strict=False):
            if database.vendor == "postgresql":
                columns = [field.column for field in fields]
                records = [dict(zip(columns, row, strict=True)) for row in batch]
                parameters = [_encode_json(insert.get_values(template)), _encode_json(records)]
                cursor.execute(_build_json_insert(model, has_template=True), parameters)
            else:
                parameter_rows = list(_fill_template(template, fields, batch, database))
                cursor.executemany(insert.sql, parameter_rows)


def _fill_template(
    template: models.Model,
    fields: Fields,
    rows: Iterable[Sequence[Any]],
    database: BaseDatabaseWrapper,
) -> Iterator[list[Any]]:
    """Yield the INSERT parameters of each row. Values that equal the template's are reused."""
    insert = _build_insert(type(template))
    defaults = insert.get_parameters(template, database)
    indices = [insert.fields.index(field) for field in fields]
    template_values = [getattr(template, field.attname) for field in fields]
    for row in rows:
        parameters = defaults.copy()
        for index, field, default, value in zip(indices, fields, template_values, row, strict=True):
            if value != default:
                parameters[index] = field.get_db_prep_save(value, database)
        yield parameters


def _encode_json(value: object) -> str:
    return to_json(value).decode()


@cache
def _build_select(model: type[models.Model], name: str) -> tuple[Any, ...]:
    database = connections[DEFAULT_DB_ALIAS]
    table, fields = model._meta.db_table, model._meta.concrete_fields
    [key] = _get_fields(model, (name,))
    columns = [field.get_col(table) for field in fields]
    converters = [
        (index, column, convert)
        for index, column in enumerate(columns)
        for convert in database.ops.get_db_converters(column) + column.get_db_converters(database)
    ]
    return (
        f'SELECT {_format_columns(fields)} FROM "{table}" WHERE "{key.column}" = %s',
        key,
        converters,
    )


@cache
def _build_insert(model: type[models.Model]) -> Statement:
    fields = [field for field in model._meta.concrete_fields if field is not model._meta.auto_field]
    placeholders = ", ".join(["%s"] * len(fields))
    sql = f'INSERT INTO "{model._meta.db_table}" ({_format_columns(fields)}) SELECT {placeholders}'
    return Statement(sql, fields)


@cache
def _build_json_insert(model: type[models.Model], *, has_template: bool = False) -> str:
    """Return a Postgres INSERT of a JSON array. A template object supplies the missing columns."""
    table, columns = f'"{model._meta.db_table}"', _format_columns(_build_insert(model).fields)
    template = f"json_populate_record(NULL::{table}, %s)" if has_template else f"NULL::{table}"
    rows = f"json_populate_recordset({template}, %s)"
    return f"INSERT INTO {table} ({columns}) SELECT {columns} FROM {rows}"


@cache
def _build_update(
    model: type[models.Model], field_names: tuple[str, ...], expected: tuple[str, ...]
) -> Statement:
    fields, key = _get_fields(model, field_names), model._meta.pk
    assignments = ", ".join(f'"{field.column}" = %s' for field in fields)
    conditions = " AND ".join(
        f'"{field.column}" = %s' for field in [key, *_get_fields(model, expected)]
    )
    sql = f'UPDATE "{model._meta.db_table}" SET {assignments} WHERE {conditions}'
    return Statement(sql, [*fields, key])


@cache
def _chain_statements(update: str, *inserted_models: type[models.Model]) -> str:
    """Return one statement that inserts each model's rows only if `update` matches a row."""
    insert_clauses = "".join(
        f", insert_{index} AS ({_build_json_insert(model)} WHERE EXISTS (SELECT FROM updated))"
        for index, model in enumerate(inserted_models)
    )
    return f"WITH updated AS ({update} RETURNING 1){insert_clauses} SELECT FROM updated"


def _get_fields(model: type[models.Model], field_names: tuple[str, ...]) -> Fields:
    by_name = {field.name: field for field in model._meta.concrete_fields}
    return [by_name[name] for name in field_names]


def _format_columns(fields: Fields) -> str:
    return ", ".join(f'"{field.column}"' for field in fields)
