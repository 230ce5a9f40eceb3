import pytest

from trials.models import AuditEntry, Role, User
from trials.services.accounts.access import Actor
from trials.services.accounts.users import create_user, save_user, set_password
from trials.services.errors import ConflictError, ForbiddenError

pytestmark = pytest.mark.django_db


def create_test_user(username, role):
    return create_user(actor=Actor.for_console(), username=username, password="first", role=role)


@pytest.mark.parametrize("change", [{"role": Role.VIEWER}, {"is_active": False}])
def test_last_admin_cannot_be_removed(change):
    admin = create_test_user("head", Role.ADMIN)
    vars(admin).update(change)

    with pytest.raises(ConflictError, match="last admin"):
        save_user(actor=Actor.for_console(), user=admin)

    create_test_user("deputy", Role.ADMIN)
    save_user(actor=Actor.for_console(), user=admin)
    assert not User.objects.get(username="head").is_staff
    assert change.items() <= AuditEntry.objects.latest("id").after.items()


def test_non_admin_can_set_only_own_password():
    first, second = (
        create_test_user("first", Role.INVESTIGATOR),
        create_test_user("second", Role.VIEWER),
    )

    set_password(actor=Actor.from_user(first), user=first, password="a secret")
    with pytest.raises(ForbiddenError):
        set_password(actor=Actor.from_user(first), user=second, password="a secret")

    assert User.objects.get(username="first").check_password("a secret")
    assert first.password not in str(list(AuditEntry.objects.values()))


@pytest.mark.parametrize(("existing", "new"), [("olga", "Olga"), ("ÖLGA", "ölga")])
def test_username_that_differs_only_by_case_is_rejected(existing, new):
    create_test_user(existing, Role.VIEWER)

    with pytest.raises(ConflictError, match=existing):
        create_test_user(new, Role.VIEWER)


def test_existing_usernames_that_differ_only_by_case_stay_editable():
    _, person = User.objects.bulk_create([User(username="olga"), User(username="Olga")])
    person.role = Role.OPERATOR

    save_user(actor=Actor.for_console(), user=person)

    assert User.objects.get(username="Olga").role == Role.OPERATOR


def test_reactivation_does_not_restore_login(client):
    person = create_test_user("olga", Role.VIEWER)
    client.force_login(person, "django.contrib.auth.backends.ModelBackend")
    assert client.get("/").status_code == 200

    for person.is_active in (False, True):
        save_user(actor=Actor.for_console(), user=person)

    assert client.get("/").status_code == 302


def test_restoring_old_password_does_not_restore_login(client):
    person = create_test_user("olga", Role.VIEWER)
    client.force_login(person, "django.contrib.auth.backends.ModelBackend")
    stale_copy = User.objects.get()

    for password in ("second", "first"):
        set_password(actor=Actor.for_console(), user=person, password=password)
    save_user(actor=Actor.for_console(), user=stale_copy)

    assert client.get("/").status_code == 302
