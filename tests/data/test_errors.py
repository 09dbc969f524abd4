import copy

import numpy as np
import pytest
from scipy import sparse

import rocsweep as rs

Y, S = np.array([0, 1, 1, 0]), np.array([0.4, 0.3, 0.2, 0.1])

BAD = {
    "empty": ({"y_true": [], "y_score": []}, ValueError, "y_true must have at least one row"),
    "lengths": ({"y_score": S[:3]}, ValueError, "same length, but have 4 and 3"),
    "weight length": ({"sample_weight": [1, 1]}, ValueError, "y_true and sample_weight must have the same"),
    "three axes": ({"y_score": np.ones((4, 2, 2))}, ValueError, r"y_score .* shape \(4, 2, 2\)"),
    "two columns": ({"y_score": np.ones((4, 2))}, ValueError, r"y_score .* shape \(4, 2\)"),
    "ragged": ({"y_score": [[1], [1, 2], [3], [4]]}, ValueError, "y_score must hold single values"),
    "scalar": ({"y_score": 0.5}, TypeError, "y_score must be a list"),
    "none": ({"y_true": None}, TypeError, "y_true must be a list"),
    "set": ({"y_score": set(S)}, TypeError, "y_score must be a list"),
    "sparse": ({"y_score": sparse.csr_array(S[:, None])}, TypeError, "y_score must be dense"),
    "text scores": ({"y_score": ["1", "2", "3", "4"]}, TypeError, "y_score must hold numbers"),
    "complex": ({"y_score": S + 1j}, TypeError, "y_score .* complex128"),
    "rounded integers": ({"y_score": [2**53 + 1, 0.5, 1, 2]}, ValueError, "would be rounded"),
    "mixed labels": ({"y_true": [0, "1", 1, 0]}, TypeError, "y_true .* mix of types"),
    "third label": ({"y_true": np.array([0, 1, 0, 2])}, ValueError, r"\[0, 1, 2\]"),
    "both negatives": ({"y_true": np.array([0, 1, 0, -1])}, ValueError, r"\[-1, 0, 1\]"),
    "text labels": ({"y_true": ["ok", "fraud"] * 2}, ValueError, r"\['fraud', 'ok'\]"),
    "wrong pos_label": ({"pos_label": "1"}, ValueError, r"pos_label='1' .* \[0, 1\]"),
    "swapped": ({"y_true": S, "y_score": Y}, ValueError, "continuous"),
    "negative weight": ({"sample_weight": [2, -1, 1, 1]}, ValueError, r"not negative.* row 1 \(-1.0\)"),
    "infinite weight": ({"sample_weight": [1, 1, np.inf, 1]}, ValueError, "finite.* row 2"),
    "overflowing weights": ({"sample_weight": [1e308] * 4}, ValueError, "must sum to between"),
    "zero weights": ({"sample_weight": np.zeros(4)}, ValueError, "at least one non-zero"),
    "NaN of no weight": (
        {"y_score": [1, 2, np.nan, 4], "sample_weight": [1, 1, 0, 1]},
        ValueError,
        "missing",
    ),
}


@pytest.mark.parametrize("function", ["roc_auc_score", "roc_curve", "confusion_matrix_at_thresholds"])
@pytest.mark.parametrize(("changes", "error", "message"), BAD.values(), ids=BAD)
def test_bad_input_is_explained_and_left_untouched(path, function, changes, error, message):
    arguments = {"y_true": Y, "y_score": S} | changes
    arrays = {name: value for name, value in arguments.items() if isinstance(value, np.ndarray)}
    before = copy.deepcopy(arrays)
    with pytest.raises(error, match=message):
        getattr(rs, function)(**arguments)
    np.testing.assert_equal(arrays, before)


def test_the_greater_label_is_never_taken_for_positive():
    with pytest.raises(ValueError, match=r"\[1, 2\], so pos_label must say"):
        rs.roc_auc_score(Y + 1, S)
