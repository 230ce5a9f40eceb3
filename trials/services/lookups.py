"""Row lookups that raise the services' own errors."""

from uuid import UUID

from django.db.models import Model, QuerySet

from trials.services.errors import NotFoundError


def get_or_not_found[Row: Model](rows: QuerySet[Row], row_id: UUID, resource: str) -> Row:
    """Return the row with `row_id`, or raise an error with the code `{resource}_not_found`."""
    row = rows.filter(pk=row_id).first()
    if row is None:
        raise NotFoundError.for_resource(resource)
    return row
