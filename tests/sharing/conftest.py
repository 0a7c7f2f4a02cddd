"""A real API server, kube-scheduler and quota controller, with nodes that are only objects."""

import pytest

from tests.controller.control_plane import ControlPlane
from tests.sharing.cluster import Cluster
from tests.sharing.kubelets import Kubelets


@pytest.fixture(scope="package")
def plane(tmp_path_factory):
    with ControlPlane(tmp_path_factory.mktemp("control-plane")) as plane:
        plane.start()
        plane.start_component("kube-scheduler")
        plane.install()
        yield plane


@pytest.fixture(scope="package")
def kubelets(plane):
    return Kubelets(plane)


@pytest.fixture
def cluster(plane, kubelets, firesteel):
    with Cluster(plane, kubelets) as cluster:
        yield cluster


@pytest.fixture
def team(cluster):
    return cluster.add_team()


@pytest.fixture
def rival(cluster):
    return cluster.add_team()
