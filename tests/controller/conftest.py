"""The chart is installed on a real API server, and the operator runs with the chart's rights."""

import functools
import itertools

import pytest

from tests.controller.control_plane import ControlPlane
from tests.controller.operator_process import Operator
from tests.controller.tenant import Tenant

NUMBERS = itertools.count(1)


@pytest.fixture(scope="package")
def plane(tmp_path_factory):
    with ControlPlane(tmp_path_factory.mktemp("control-plane")) as plane:
        plane.start()
        plane.install()
        yield plane


@pytest.fixture(scope="package")
def operator_of(plane, firesteel):
    return functools.partial(Operator.of, plane)


@pytest.fixture(scope="package")
def operator(operator_of):
    with operator_of("firesteel").running() as operator:
        yield operator


@pytest.fixture
def tenant(plane, operator):
    with operator.log_checked():
        yield Tenant(plane, f"tenant-{next(NUMBERS)}")
