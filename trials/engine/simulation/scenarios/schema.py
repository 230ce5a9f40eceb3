"""The union of all scenarios, discriminated by the field `curve`."""

from typing import Annotated

from pydantic import Field

from trials.engine.simulation.scenarios.polynomial import LinearScenario, QuadraticScenario
from trials.engine.simulation.scenarios.sigmoid import HillScenario, SigmoidScenario
from trials.engine.simulation.scenarios.table import TableScenario

Scenario = Annotated[
    LinearScenario | SigmoidScenario | HillScenario | QuadraticScenario | TableScenario,
    Field(discriminator="curve"),
]
