import pytest

from tests.engine.simulation.examples import make_spec


@pytest.fixture
def create_study(api):
    """Post a study and return its path."""

    def post(seed=1, **size):
        response = api.post("/studies", {"name": "A study", "seed": seed, **make_spec(**size)})
        assert response.status_code == 202, response.content
        return f"/studies/{response.json()['id']}"

    return post
