"""The one list of methods. Validation, the API schema, the dashboard and studies all read it."""

from pkgutil import resolve_name
from typing import TYPE_CHECKING, Annotated, Union

from pydantic import Field

from trials.engine.methods.base import BaseMethod

_METHOD_PATHS = (
    "adaptive.method:Adaptive",
    "approximation.classic:Classic",
    "approximation.kesten:Kesten",
    "approximation.joseph:Joseph",
    "sensitivity.up_and_down:UpAndDown",
    "sensitivity.neyer:Neyer",
    "sensitivity.langlie:Langlie",
    "approximation.kiefer_wolfowitz:KieferWolfowitz",
    "approximation.adam:Adam",
    "escalation.boin:Boin",
    "escalation.crm:Crm",
    "escalation.three_plus_three:ThreePlusThree",
)

METHODS: dict[str, type[BaseMethod]] = {
    method_type.model_fields["name"].default: method_type
    for method_type in (resolve_name(f"trials.engine.methods.{path}") for path in _METHOD_PATHS)
}

if TYPE_CHECKING:
    AnyMethod = BaseMethod
else:
    AnyMethod = Annotated[Union[*METHODS.values()], Field(discriminator="name")]
