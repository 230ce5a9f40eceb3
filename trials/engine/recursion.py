"""The Robbins–Monro recursion on a Python function, without bounds or an interval."""

from collections.abc import Callable, Mapping
from typing import Annotated, Any

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field, TypeAdapter

from trials.engine.methods.approximation.adam import Adam
from trials.engine.methods.approximation.base import StepRule
from trials.engine.methods.approximation.classic import Classic
from trials.engine.methods.approximation.kesten import Kesten
from trials.engine.types import Array
from trials.engine.validation import parse_float_array, parse_integer

_RULE_ADAPTER: TypeAdapter[StepRule[Any]] = TypeAdapter(
    Annotated[Classic | Kesten | Adam, Field(discriminator="name")]
)


def robbins_monro(
    measure: Callable[[Any], ArrayLike],
    alpha: ArrayLike,
    x0: ArrayLike,
    n_steps: int,
    method: StepRule[Any] | Mapping[str, Any] | None = None,
) -> tuple[Any, Array]:
    """Find the x at which the noisy, increasing `measure(x)` has the mean `alpha`.

    `x0` is a number or an array, and `measure` returns the same shape; with a noisy gradient and
    `alpha=0` this is stochastic gradient descent. `method` is `classic`, `kesten` or `adam` with
    its options, as in a design; the default is the 1951 rule with aₙ = 1/n.

    Returns the root, shaped like `x0`, and the path: `x0` and then the iterate after each step.

    >>> root, path = robbins_monro(lambda x: 2 * x - 6, alpha=0, x0=0.5, n_steps=2)
    >>> root, path.tolist()
    (3.0, [0.5, 5.5, 3.0])
    """
    rule = _RULE_ADAPTER.validate_python(Classic(gain=1) if method is None else method)
    n_steps = parse_integer(n_steps, 0, "n_steps")
    shape, size = np.shape(x0), np.size(x0)
    target = parse_float_array(np.broadcast_to(alpha, shape).ravel(), size, "alpha")
    path = np.empty((n_steps + 1, size))
    path[0] = parse_float_array(np.ravel(x0), size, "x0")

    def restore_shape(iterate: Array) -> Any:
        return iterate.reshape(shape).copy() if shape else iterate.item()

    rule_state = rule.create_rule_state(size)
    for n in range(1, n_steps + 1):
        measured = np.ravel(measure(restore_shape(path[n - 1])))
        response = parse_float_array(measured, size, f"The measurement at step {n}", booleans=True)
        move, rule_state = rule.compute_move(rule_state, n, response - target)
        path[n] = path[n - 1] - move
    is_averaged = isinstance(rule, Classic) and rule.average and n_steps > 0
    root = path[:-1].mean(axis=0) if is_averaged else path[-1]
    return restore_shape(root), path.reshape(n_steps + 1, *shape)
