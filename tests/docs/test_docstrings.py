"""Every public name has a numpydoc docstring that leaves out no parameter or field."""

import inspect
import re

import pytest

import rocsweep as rs
from rocsweep import plot

PUBLIC = {name: getattr(rs, name) for name in rs.__all__} | {f"plot.{n}": getattr(plot, n) for n in plot.__all__}
CLASSES = {name: one for name, one in PUBLIC.items() if inspect.isclass(one) and not issubclass(one, Warning)}
FUNCTIONS = {name: one for name, one in PUBLIC.items() if inspect.isfunction(one)}
INTERNAL_FIELDS = {"entries", "class_entries", "by_model", "group_weights", "clusters_span_groups", "undefined_unit"}
INTERNAL_FIELDS |= {"grouping", "omnibus_tests", "spec"}


def described(documented, *sections):
    found = set()
    for section in sections:
        body = re.search(rf"^{section}\n-+\n(.*?)(?=\n\n\S[^\n]*\n-+\n|\Z)", inspect.getdoc(documented), re.S | re.M)
        for names in re.findall(r"^(\S[^\n]*?)(?: : [^\n]*)?\n    \S", body[1] if body else "", re.M):
            found.update(name.strip("*\\ ") for name in names.split(","))
    return found


@pytest.mark.parametrize("function", FUNCTIONS.values(), ids=FUNCTIONS)
def test_a_function_describes_its_parameters(function):
    signature = inspect.signature(function)
    passed_on = any(one.kind == one.VAR_KEYWORD for one in signature.parameters.values())
    found = described(function, "Parameters", "Other Parameters")
    assert found >= set(signature.parameters) if passed_on and found else found == set(signature.parameters)
    assert signature.return_annotation in (None, "None") or "\nReturns\n-------\n" in inspect.getdoc(function)


@pytest.mark.parametrize("cls", CLASSES.values(), ids=CLASSES)
def test_a_class_describes_its_fields(cls):
    wanted = {name for name in inspect.signature(cls).parameters if not name.startswith("_")} - INTERNAL_FIELDS
    documented = [base for base in cls.__mro__ if base in CLASSES.values()]
    assert wanted <= set().union(*(described(base, "Parameters", "Attributes") for base in documented))
