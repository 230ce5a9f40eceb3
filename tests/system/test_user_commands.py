import pytest

from tests.system.login import log_in

PASSWORD = "a sufficiently long passphrase"


@pytest.mark.parametrize(
    ("command", "username", "expected_action"),
    [
        ("createsuperuser", "deputy", "person.create"),
        ("changepassword", "admin", "person.set_password"),
    ],
)
def test_command_sets_validated_password_and_writes_audit_entry(
    running_service, command, username, expected_action
):
    def enter_passwords(password, confirmation):
        # Without a controlling terminal, the command reads passwords from stdin.
        options = {"input": f"{password}\n{confirmation}\n", "start_new_session": True}
        return running_service.run_command(command, username, check=False, **options)

    assert "do not match" in enter_passwords(PASSWORD, "another").stderr
    assert "too common" in enter_passwords("password", "password").stderr
    assert enter_passwords(PASSWORD, PASSWORD).returncode == 0
    if username == "admin":
        running_service.password = PASSWORD  # Later tests share this service.

    assert log_in(running_service, username, PASSWORD).status_code == 302
    entry = running_service.create_client().list_results("/audit")[-1]
    assert entry["actor"] == "command line"
    assert (entry["action"], entry["target"]) == (expected_action, username)
