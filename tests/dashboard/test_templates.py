import pytest
from django.template.loader import render_to_string


@pytest.mark.parametrize("partial", ["chart", "form_errors", "messages"])
def test_undefined_variable_fails_in_output_for_and_if_tags(partial):
    with pytest.raises(pytest.fail.Exception, match="is undefined at"):
        render_to_string(f"dashboard/partials.html#{partial}")
