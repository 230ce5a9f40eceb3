from datetime import datetime
from uuid import UUID

from pydantic import Field
from rest_framework.request import Request
from rest_framework.response import Response

from api.openapi import document_operation, get_page_model
from api.views import BaseView, PageQuery
from trials.models.role import RoleName
from trials.services.accounts import keys
from trials.services.trials.representations import Representation
from trials.services.validation import OptionalReasonRequest


class KeyRecord(Representation):
    id: UUID
    name: str
    prefix: str
    role: RoleName
    trials: list[UUID] | None = Field(validation_alias="trial_ids")
    created_at: datetime
    expires_at: datetime | None
    revoked_at: datetime | None
    last_used_at: datetime | None
    """Updated at most once a minute."""


class CreateKeyResponse(KeyRecord):
    key: str | None
    """The secret. It is never stored, so it is null in the replay of an `Idempotency-Key`."""


class KeyListView(BaseView):
    secret_fields = ("key",)

    @document_operation("list_keys", {200: get_page_model(KeyRecord)}, query=PageQuery)
    def get(self, request: Request) -> Response:
        return self.paginate(
            keys.list_keys(actor=self.actor),
            self.parse_query(PageQuery),
            ordering="-created_at",
            serialize=lambda rows: map(KeyRecord.model_validate, rows),
        )

    @document_operation("create_key", {201: CreateKeyResponse}, body=keys.CreateKeyRequest)
    def post(self, request: Request) -> Response:
        key, secret = keys.create_key(
            actor=self.actor, params=self.parse_body(keys.CreateKeyRequest)
        )
        return Response(CreateKeyResponse(**vars(key), key=secret), status=201)


class KeyRevokeView(BaseView):
    @document_operation("revoke_key", {200: KeyRecord}, body=OptionalReasonRequest)
    def post(self, request: Request, key_id: UUID) -> Response:
        key = keys.revoke_key(
            actor=self.actor, key_id=key_id, reason=self.parse_body(OptionalReasonRequest).reason
        )
        return Response(KeyRecord.model_validate(key))
