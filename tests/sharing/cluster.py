"""One test's nodes, queues, namespaces and operator, on a control plane that all tests share."""

import contextlib
import itertools

from tests.controller.operator_process import Operator
from tests.controller.tenant import Pod, eventually
from tests.sharing.team import Team

NUMBERS = itertools.count(1)
NODES = "/api/v1/nodes"
QUEUES = "/apis/firesteel.dev/v1alpha1/sparkqueues"
PRIORITIES = "/apis/scheduling.k8s.io/v1/priorityclasses"
#: Longer than any test, so that the head of the line yields only where a test asks for that.
ENDLESS_HOLD = 3600


class Cluster(contextlib.ExitStack):
    """What is made before `start` is known to the operator before it decides anything."""

    def __init__(self, plane, kubelets):
        super().__init__()
        self.plane, self.kubelets = plane, kubelets
        self.teams = []
        self.callback(self.clear)

    def start(self, *nodes, hold=ENDLESS_HOLD):
        """Adds a node for each number of cores, and starts the operator."""
        self.nodes = [self.add_node(cores) for cores in nodes]
        flags = [f"--gang-hold={hold}", "--upgrade-definitions=false"]
        self.operator = Operator.of(self.plane, "firesteel").having(*flags)
        self.enter_context(self.operator.log_checked())
        self.enter_context(self.operator.running())

    def add_team(self):
        self.teams.append(Team(self, f"team-{next(NUMBERS)}"))
        return self.teams[-1]

    def add_node(self, cores, labels=None, **resources):
        name = f"node-{next(NUMBERS)}"
        room = {"cpu": str(cores), "memory": "256Gi", "pods": "110", **resources}
        ready = {"type": "Ready", "status": "True"}
        status = {"capacity": room, "allocatable": room, "conditions": [ready]}
        node = {"metadata": {"name": name, "labels": labels}, "status": status}
        self.plane.call("POST", NODES, node)
        # A new node is tainted as not ready, until a controller that does not run here has seen it.
        self.plane.call("PATCH", f"{NODES}/{name}", {"spec": {"taints": None}})
        return name

    def remove_node(self, name):
        """The node vanishes, and its pods are collected."""
        self.plane.call("DELETE", f"{NODES}/{name}")
        for team in self.teams:
            team.delete(f"pods?fieldSelector=spec.nodeName={name}", gracePeriodSeconds=0)

    def occupy(self, node, cores):
        """A pod that is not Spark's, so the operator cannot know that the room is taken."""
        stranger = self.add_team()
        container = {"name": "web", "image": "web", "resources": {"requests": {"cpu": str(cores)}}}
        pod = {"metadata": {"name": "web"}, "spec": {"nodeName": node, "containers": [container]}}
        return Pod(stranger, stranger.create("pods", pod))

    def add_queue(self, name, *teams, **spec):
        spec = {"namespaces": [team.name for team in teams] or ["*"], **spec}
        head = {"apiVersion": "firesteel.dev/v1alpha1", "kind": "SparkQueue"}
        self.plane.call("POST", QUEUES, {**head, "metadata": {"name": name}, "spec": spec})
        return Queue(self.plane, name)

    def add_priority(self, name, value):
        """It orders the line, and leaves out kube-scheduler's own preemption."""
        priority = {"metadata": {"name": name}, "value": value, "preemptionPolicy": "Never"}
        self.plane.call("POST", PRIORITIES, priority)
        self.callback(self.plane.call, "DELETE", f"{PRIORITIES}/{name}")

    def clear(self):
        for team in self.teams:
            team.clear()
        for kind in [QUEUES, NODES]:
            self.plane.call("DELETE", kind)


class Queue:
    def __init__(self, plane, name):
        self.plane, self.path = plane, f"{QUEUES}/{name}"

    def edit(self, **spec):
        self.plane.call("PATCH", self.path, {"spec": spec})

    def delete(self):
        self.plane.call("DELETE", self.path)

    def reports(self, **expected):
        """Waits for these fields of the status, and returns all of it."""

        def matching():
            status = self.plane.get(self.path).get("status", {})
            return expected.items() <= status.items() and status

        return eventually(matching, f"the queue to report {expected}")
