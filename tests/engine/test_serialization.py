import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as numpy_strategies

from tests.engine.support import create_design
from trials.engine import STATE_FORMAT_VERSION, Experiment, IncompatibleStateError
from trials.engine.methods import METHODS
from trials.engine.serialization import pack_arrays, unpack_arrays

ARRAYS = numpy_strategies.arrays(
    st.sampled_from(["?", "u1", "<i2", "<i8", "<u8", "<f4", "<f8", ">f8"]),
    numpy_strategies.array_shapes(min_dims=0, min_side=0, max_side=3),
)


@given(st.dictionaries(st.text(max_size=4), ARRAYS | ARRAYS.map(np.transpose), max_size=3))
def test_pack_arrays_round_trips_names_dtypes_shapes_and_bits(arrays):
    unpacked = unpack_arrays(pack_arrays(arrays))
    assert list(unpacked) == list(arrays)
    for name, expected in arrays.items():
        actual = unpacked[name]
        assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape)
        assert actual.tobytes() == expected.tobytes()
        assert actual.flags.writeable
        assert actual.flags.aligned


def test_unpack_arrays_rejects_every_truncation_and_trailing_bytes():
    packed = pack_arrays({"first": np.arange(3), "second": np.ones(5, bool)})
    for corrupt in [*(packed[:length] for length in range(len(packed))), packed + b"\0"]:
        with pytest.raises(IncompatibleStateError):
            unpack_arrays(corrupt)


def test_unpack_arrays_rejects_non_numeric_dtype():
    with pytest.raises(IncompatibleStateError, match="numeric"):
        unpack_arrays(pack_arrays({"text": np.array(["a"])}))


@pytest.mark.parametrize(
    "corrupt_state",
    [lambda state: b"\xff\xff" + state[2:], lambda state: state[:-8], lambda _: b""],
    ids=["unknown format", "truncated", "empty"],
)
def test_load_rejects_corrupt_state(corrupt_state):
    with pytest.raises(IncompatibleStateError, match="state"):
        Experiment.load(create_design(), 1, corrupt_state(Experiment(create_design()).dump()))


def test_load_rejects_state_with_any_array_missing():
    design = create_design()
    arrays = unpack_arrays(Experiment(design).dump())
    for missing_name in arrays:
        remaining = {name: array for name, array in arrays.items() if name != missing_name}
        with pytest.raises(IncompatibleStateError):
            Experiment.load(design, 1, pack_arrays(remaining))


@pytest.mark.parametrize("version", [STATE_FORMAT_VERSION - 1, STATE_FORMAT_VERSION + 1])
def test_load_rejects_other_state_format_version(version):
    design = create_design()
    arrays = unpack_arrays(Experiment(design).dump())
    assert arrays["header"].tolist() == [STATE_FORMAT_VERSION, design.algorithm_version, 0]
    arrays["header"][0] = version
    with pytest.raises(IncompatibleStateError, match="versions"):
        Experiment.load(design, 1, pack_arrays(arrays))


def test_new_algorithm_version_invalidates_only_that_methods_state(monkeypatch):
    changed_design, unchanged_design = create_design("joseph"), create_design("adaptive")
    changed_state = Experiment(changed_design).dump()
    unchanged_state = Experiment(unchanged_design).dump()
    method_type = METHODS["joseph"]
    monkeypatch.setattr(method_type, "algorithm_version", method_type.algorithm_version + 1)
    with pytest.raises(IncompatibleStateError, match="versions"):
        Experiment.load(changed_design, 1, changed_state)
    assert Experiment.load(unchanged_design, 1, unchanged_state).dump() == unchanged_state
