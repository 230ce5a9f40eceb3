"""Base forms that build service requests and attach service errors to fields."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django import forms

from trials.dashboard.formatting.errors import format_error
from trials.services.errors import ConflictError, FieldError, InvalidInputError, TooLargeError


class ServiceForm(forms.Form):
    use_required_attribute = False  # Browsers block submission if a hidden field is required.

    conditions: dict[str, tuple[str, tuple[str, ...]]] = {}
    """Maps a conditional field to its controlling field and the choices that enable it."""
    exclusions: dict[str, tuple[str, tuple[str, ...]]] = {}
    """Maps a conditional field to a second controlling field and the choices that disable it."""

    def is_enabled(self, name: str) -> bool:
        controller, choices = self.exclusions.get(name, ("", ()))
        if self.cleaned_data.get(controller) in choices:
            return False
        if name not in self.conditions:
            return True
        controller, choices = self.conditions[name]
        return self.cleaned_data.get(controller) in choices

    def clean(self) -> dict[str, Any]:
        """Discard the values and errors of disabled conditional fields."""
        for name in self.conditions:
            if not self.is_enabled(name):
                self.errors.pop(name, None)
                self.cleaned_data.pop(name, None)
        return self.cleaned_data

    def get_filled_values(self, *names: str) -> dict[str, Any]:
        """Return the cleaned values of the fields in `names` that are not blank."""
        values = {name: self.cleaned_data.get(name) for name in names}
        return {name: value for name, value in values.items() if value not in (None, "")}

    def get_field_name(self, path: list[str]) -> str | None:
        """Return the name of the form field for a service error's `path`, or None."""
        return next((name for name in reversed(path) if name in self.fields), None)

    def add_service_error(self, error: FieldError) -> None:
        labels = {name: str(self[name].label) for name in self.fields}
        name = self.get_field_name(error.field.split("."))
        self.add_error(name, format_error(error, labels[name] if name else None, labels))

    @contextmanager
    def capture_errors(self) -> Iterator[None]:
        """Convert a service error raised inside the block into form errors."""
        try:
            yield
        except InvalidInputError as error:
            for field_error in error.errors:
                self.add_service_error(field_error)
        except ConflictError as error:
            self.add_error(None, self.format_conflict(error))
        except TooLargeError as error:
            self.add_error(None, error.message)

    def format_conflict(self, error: ConflictError) -> str:
        return error.message


class VariantForm(ServiceForm):
    """A form with a choice field, such as the method, whose value selects further fields."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.conditions = dict(self.conditions)
        self.variant_names: list[str] = []

    def add_variant(self, controller: str, choice: str, fields: dict[str, forms.Field]) -> None:
        for option, field in fields.items():
            name = f"{choice}_{option}"
            self.fields[name], self.conditions[name] = field, (controller, (choice,))
            self.variant_names.append(name)

    def get_variant_fields(self) -> list[forms.BoundField]:
        return [self[name] for name in self.variant_names]

    def get_variant_values(self, controller: str) -> dict[str, Any]:
        prefix = f"{self.cleaned_data[controller]}_"
        given = self.get_filled_values(*self.variant_names)
        return {name.removeprefix(prefix): value for name, value in given.items()}
