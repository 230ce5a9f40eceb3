import pytest
from django.db import IntegrityError

from tests.support.client import ApiClient
from trials.models import AuditEntry, Role
from trials.services import audit


def test_audit_trail_records_actor_action_and_reason(api):
    trial, instrument = api.create_trial(), ApiClient.with_role(Role.OPERATOR)
    instrument.submit_responses(trial, 1)
    instrument.post(f"{trial}/observations", {"step": 1, "response": 1})
    instrument.post(f"{trial}/observations", {"step": 1, "response": 0})
    api.post(f"{trial}/observations/1/corrections", {"response": 0, "reason": "Wrong button"})
    api.post(f"{trial}/finish", {"reason": "Out of stock"})

    created, observed, corrected, finished = api.list_results(f"{trial}/audit", limit=3)

    assert (created["action"], created["after"]["design"]["target"]) == ("trial.create", 0.5)
    assert observed["actor"] == f"operator (key {instrument.secret[:11]})"
    assert (corrected["target"], corrected["reason"]) == ("step 1", "Wrong button")
    assert (corrected["before"]["response"], corrected["after"]["response"]) == (1, 0)
    assert (finished["before"]["status"], finished["after"]["status"]) == ("active", "finished")


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize(
    ("path", "body"), [("observations", {"step": 1, "response": 1}), ("pause", {"reason": "x"})]
)
def test_failed_audit_entry_rolls_back_write(api, monkeypatch, path, body):
    trial = api.create_trial()
    before = api.get(trial).json()
    monkeypatch.setattr(audit, "build_entry", lambda **details: AuditEntry(actor=None))

    with pytest.raises(IntegrityError):
        api.post(f"{trial}/{path}", body)

    assert api.get(trial).json() == before
    assert api.list_results(f"{trial}/observations") == []
