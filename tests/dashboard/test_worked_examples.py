"""Each preset's page in the manual gives its documented result."""

import re

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from tests.docs.pages import REPOSITORY_ROOT
from trials.dashboard.forms.presets import PRESETS
from trials.models import Trial


@pytest.mark.parametrize("key", [key for key, preset in PRESETS.items() if preset.questions])
def test_worked_example_report_has_documented_result(investigator, key):
    page = (REPOSITORY_ROOT / f"docs/preset-{key}.md").read_text()
    content = (REPOSITORY_ROOT / f"docs/data/{key}.csv").read_bytes()
    answers = re.findall(r"^   \| (.+) \| (.+) \|$", page, re.MULTILINE)[1:]
    names = {question.label: name for name, question in PRESETS[key].questions.items()}
    fields = PRESETS[key].values | {names[label]: answer for label, answer in answers}

    def submit_file(**confirmation):
        file = SimpleUploadedFile("example.csv", content)
        return investigator.post(
            f"/trials/new/?preset={key}", fields | confirmation | {"file": file}
        )

    submit_file(confirmed=submit_file().context["preview"]["digest"])

    report = investigator.get_text(f"/trials/{Trial.objects.get().id}/report/").replace(" ", "")
    results = re.findall(r"^\| .+ \| (\d\S*).* \| (\d\S* to \S+).* \|$", page, re.MULTILINE)
    assert len(results) >= 2
    for estimate, interval in results:
        pattern = rf"{re.escape(estimate)}\D*{re.escape(interval.replace(' ', ''))}"
        assert re.search(pattern, report), (estimate, interval)
