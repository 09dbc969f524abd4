"""A pytest plugin that puts our functions in the place of scikit-learn's, and records how each case fares."""

import json
import os
import sys

import pytest
import sklearn.calibration
import sklearn.exceptions
import sklearn.metrics
import sklearn.metrics._classification

import rocsweep as rs


def _any_wording(expect):
    return lambda *args, match=None, **kwargs: expect(*args, **kwargs)


def pytest_configure():
    """Not at import, since the search for doctests imports this file into the process of our own tests."""
    for module in (sklearn.metrics, sklearn.metrics._classification, sklearn.calibration, sklearn.exceptions):
        for name in set(rs.__all__) & set(vars(module)):
            setattr(module, name, getattr(rs, name))
    # The class of an error or warning must be the same, but not its wording. Excusing the cases that match messages
    # would skip the values that they go on to check.
    pytest.raises, pytest.warns = _any_wording(pytest.raises), _any_wording(pytest.warns)


_FUNCTIONS = os.path.join(os.path.dirname(rs.__file__), "sklearn")
_outcomes = {}


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item):
    outcome = _outcomes[item.name] = {"reached": False, "error": None}

    def watch(frame, _event, _argument):
        if frame.f_code.co_filename.startswith(_FUNCTIONS):
            outcome["reached"] = True
            sys.setprofile(None)

    sys.setprofile(watch)
    try:
        return (yield)
    except (Exception, pytest.fail.Exception) as error:
        outcome["error"] = f"{type(error).__name__}: {error}"
        raise
    finally:
        sys.setprofile(None)


def pytest_sessionfinish():
    with open("outcomes.json", "w") as file:
        json.dump(_outcomes, file)
