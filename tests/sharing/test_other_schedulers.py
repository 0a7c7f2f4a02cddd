"""Where another scheduler admits, firesteel stands aside. None of them runs here."""

import pytest

from tests.controller.control_plane import DEFINITIONS
from tests.controller.tenant import GANG, eventually

KUEUE = {"labels": {"kueue.x-k8s.io/queue-name": "theirs"}}


@pytest.fixture(scope="module", autouse=True)
def _pod_groups(plane):
    """The kinds that Volcano and the coscheduling plug-in would install."""
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    for group, version in [
        ("scheduling.volcano.sh", "v1beta1"),
        ("scheduling.x-k8s.io", "v1alpha1"),
    ]:
        spec = {
            "group": group,
            "scope": "Namespaced",
            "names": {"kind": "PodGroup", "plural": "podgroups"},
            "versions": [{"name": version, "served": True, "storage": True, "schema": schema}],
        }
        plane.call("POST", DEFINITIONS, {"metadata": {"name": f"podgroups.{group}"}, "spec": spec})
        path = f"/apis/{group}/{version}/podgroups"
        eventually(lambda path=path: plane.get(path), "the kind to be served")


def by_role(scheduler):
    return {role: {"schedulerName": scheduler} for role in ["driver", "executor"]}


def test_pods_are_made_at_once_with_no_gate_whatever_the_queues_say(cluster, team):
    cluster.add_queue("batch", team, maxApplications=0)
    cluster.start(1)
    ways = {
        "volcano": {"batchScheduler": "volcano"},
        "yunikorn": {"batchScheduler": "yunikorn"},
        "coscheduling": {"batchScheduler": "kube-scheduler"},
        "volcano-by-role": by_role("volcano"),
        "yunikorn-by-role": by_role("yunikorn"),
        "kueue": {"metadata": KUEUE},
    }
    for name, spec in ways.items():
        job = team.submit(name, executors=3, queue="theirs", **spec)
        job.executor(3)
        for pod in job.all_pods():
            assert "schedulingGates" not in pod.spec, name
            assert GANG not in pod.metadata.get("annotations", {}), name
        assert "queue" not in job.admission, name
    team.submit("ours").queues()
