import pytest

from tests.engine.support import EXAMPLE_OPTIONS, METHOD_RESPONSE_PAIRS, create_design
from trials.engine import Design
from trials.engine.methods import METHODS


def test_example_options_and_design_schema_list_exactly_registered_methods():
    discriminator = Design.model_json_schema()["properties"]["method"]["discriminator"]
    assert set(discriminator["mapping"]) == set(EXAMPLE_OPTIONS) == set(METHODS)


@pytest.mark.parametrize(("method_name", "response"), METHOD_RESPONSE_PAIRS)
def test_registered_method_has_metadata_and_cost(method_name, response):
    design = create_design(method_name, response=response)
    method = design.method
    assert type(method) is METHODS[method_name]
    assert all([method.title, method.citation, method.rule_summary])
    assert min(method.get_cost(design)) > 0
    assert design.algorithm_version >= 1
