"""The forms that upload a file of observations and ask about whatever is ambiguous in it."""

import hashlib
from functools import cached_property
from typing import Any

from django import forms
from pydantic import BaseModel

from trials.dashboard.forms.base import ServiceForm
from trials.dashboard.forms.fields import NumberField, TextField
from trials.files import MAX_FILE_BYTES, AppendOptions, ImportOptions
from trials.services.errors import FieldError
from trials.services.trials.uploads import UploadOptions
from trials.services.validation import validate_input

CHOICE_LABELS = {
    "count_meaning": {
        "total": "The response is how many of them responded",
        "frequency": "All of them had the row’s response",
        "ignore": "It is not a count: each row is one subject",
    },
    "repeated_rows": {"skip": "Skip them", "import": "Import them: they are new observations"},
    "unread": {"pending": "Leave them pending", "void": "Record them as void"},
    "levels": {"assigned": "The assigned ones", "file": "Those in the file"},
}


class UploadForm[Options: BaseModel](ServiceForm):
    """The browser resubmits the file and the choices offered, so the server stores nothing."""

    options_model: type[Options]
    column_options: tuple[str, ...]
    choice_options: tuple[str, ...]
    other_questions: tuple[str, ...]

    def __init__(self, data: Any = None, files: Any = None) -> None:
        super().__init__(data, files)
        self.offered_choices: dict[str, list[str]] = {}
        self.asked_options: set[str] = set()
        if data and data.get("file_digest", self.file_digest) != self.file_digest:
            # The answers were given for another file.
            self.data = {"timezone": data.get("timezone")}
        elif data:
            for name in self.choice_options:
                self.offer_choices(name, data.getlist(f"{name}_choices"))
        self.offer_columns([self.data[name] for name in self.column_options if self.data.get(name)])

    @cached_property
    def content(self) -> bytes:
        upload = self.files.get("file")
        return upload.read(MAX_FILE_BYTES + 1) if upload else b""  # One more triggers the error.

    @cached_property
    def file_digest(self) -> str:
        return hashlib.sha256(self.content).hexdigest()

    def build_options(self) -> Options:
        model = self.options_model
        return validate_input(model, self.get_filled_values(*model.model_fields))

    def compute_digest(self, *inputs: object) -> str:
        """Return the token that confirms a preview. `inputs` determine how the file is read."""
        return hashlib.sha256(f"{inputs!r}{self.file_digest}".encode()).hexdigest()

    def offer_columns(self, columns: list[str]) -> None:
        self.columns = list(dict.fromkeys(columns))
        for name in self.column_options:
            self.offer_choices(name, self.columns)

    def offer_choices(self, name: str, values: list[str]) -> None:
        if name in self.choice_options:
            self.offered_choices[name] = values
        labels = CHOICE_LABELS.get(name, {})
        choices = [(value, labels.get(value, value)) for value in values]
        widget = self.fields[name].widget
        if isinstance(widget, forms.Select):
            choices.insert(0, ("", "Detect it" if name in self.column_options else "Choose one"))
        widget.choices = choices

    def add_service_error(self, error: FieldError) -> None:
        """Show an error that an option resolves at that option's field, with the file's values."""
        if columns := error.context.get("columns"):
            self.offer_columns(columns)
        if not (option := error.context.get("option")):
            super().add_service_error(error)
            return
        if option in self.choice_options:
            self.offer_choices(option, error.context["choices"])
        self.asked_options |= {option, "pool_groups"} if option == "group" else {option}
        self.add_error(option, f"{error.context['cause']} Set “{self[option].label}”.")

    def get_question_fields(self) -> list[forms.BoundField]:
        """Return the fields that the file has made necessary, now or in an earlier submission."""
        return [
            self[name]
            for name in (*self.choice_options, *self.other_questions)
            if name in self.asked_options or self.offered_choices.get(name) or self[name].value()
        ]


class ImportForm(UploadForm[ImportOptions]):
    options_model = ImportOptions
    column_options = ("level_column", "response_column", "count_column", "group_column")
    choice_options: tuple[str, ...] = ("sheet", "positive_label", "count_meaning", "group")
    other_questions = ("pool_groups", "level_factor")

    file = forms.FileField(
        label="File of earlier observations",
        help_text="CSV, TSV or Excel (.xlsx), with a column of levels and one of responses.",
        required=False,
        widget=forms.FileInput({"hx-preserve": True}),
    )
    sheet = TextField("Sheet to read", widget=forms.Select)
    level_column = TextField("Column of levels", widget=forms.Select)
    response_column = TextField("Column of responses", widget=forms.Select)
    count_column = TextField("Column of counts", "For grouped rows.", widget=forms.Select)
    group_column = TextField("Column of groups", "For several arms.", widget=forms.Select)
    positive_label = TextField("Value that means a response", widget=forms.RadioSelect)
    count_meaning = TextField("Meaning of the count", widget=forms.RadioSelect)
    group = TextField("Group to read", widget=forms.Select)
    pool_groups = forms.BooleanField(label="Read all groups together", required=False)
    level_factor = NumberField(
        "Factor for the levels", "Each level is multiplied by it. Enter 1 to read them as written."
    )
    timezone = TextField(
        "Time zone of the file",
        "For times with no UTC offset.",
        initial="UTC",
        widget=forms.TextInput({"data-local-zone": True}),
    )

    def get_column_fields(self) -> list[forms.BoundField]:
        return [self[name] for name in (*self.column_options, "timezone")]


class AppendForm(ImportForm):
    options_model = AppendOptions
    choice_options = (*ImportForm.choice_options, "repeated_rows")

    repeated_rows = TextField("Rows that are already on record", widget=forms.RadioSelect)

    def __init__(self, data: Any, files: Any) -> None:
        super().__init__(data, files)
        self.fields["file"].label, self.fields["file"].required = "File of observations", True


class ResultsForm(UploadForm[UploadOptions]):
    options_model = UploadOptions
    column_options = ("response_column",)
    choice_options = ("block", "positive_label", "unread", "levels")
    other_questions = ("confirm_plate",)

    file = forms.FileField(
        label="File of results",
        help_text="CSV, TSV, text or Excel (.xlsx).",
        widget=forms.FileInput({"hx-preserve": True}),
    )
    block = TextField("Block to read", widget=forms.RadioSelect)
    response_column = TextField("Column of responses", widget=forms.Select)
    positive_label = TextField("Value that means a response", widget=forms.RadioSelect)
    unread = TextField(
        "Steps with no reading",
        "A void is left out of the estimate. Read an overflow again if you can, since leaving "
        "out the highest readings biases it.",
        widget=forms.RadioSelect,
    )
    levels = TextField("Levels really given", widget=forms.RadioSelect)
    confirm_plate = forms.BooleanField(label="The file is of this plate", required=False)
