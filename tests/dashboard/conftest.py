from pathlib import Path

import pytest
from django.template.base import Node, Variable, VariableDoesNotExist

from tests.dashboard.pages import DashboardClient
from trials import dashboard
from trials.models import Role

TEMPLATE_DIRECTORY = str(Path(dashboard.__file__).parent / "templates")


@pytest.fixture(autouse=True)
def fail_on_undefined_template_variable(monkeypatch):
    """Fail on any failed lookup in a dashboard template.

    Django's `string_if_invalid` option would miss the lookups in `if` and `for` tags.
    """
    render_node, resolve_variable = Node.render_annotated, Variable.resolve
    node_stack = []

    def render_and_track_node(node, context):
        node_stack.append(node)
        try:
            return render_node(node, context)
        finally:
            node_stack.pop()

    def resolve_or_fail(variable, context):
        try:
            return resolve_variable(variable, context)
        except VariableDoesNotExist:
            node = node_stack[-1]
            if node.origin.name.startswith(TEMPLATE_DIRECTORY):
                pytest.fail(f"{variable} is undefined at {node.origin.name}:{node.token.lineno}")
            raise

    monkeypatch.setattr(Node, "render_annotated", render_and_track_node)
    monkeypatch.setattr(Variable, "resolve", resolve_or_fail)


@pytest.fixture
def investigator(db):
    return DashboardClient(Role.INVESTIGATOR)


@pytest.fixture
def operator(db):
    return DashboardClient(Role.OPERATOR)


@pytest.fixture
def admin(db):
    return DashboardClient(Role.ADMIN)
