"""Stands in for every node's kubelet, and keeps the history of all pods."""

import contextlib
import http.client
import json
import threading
import urllib.error

from tests.controller.tenant import GANG, timestamp


class Kubelets:
    """Starts pods once they are bound, and confirms deletions. Tests end pods themselves."""

    def __init__(self, plane):
        self.plane = plane
        #: Every version of every pod, in the API server's order, with whether it is the last.
        self.history = []
        self.attentive = threading.Event()
        self.attentive.set()
        threading.Thread(target=self.follow, daemon=True).start()

    def follow(self):
        version = ""
        # The watch breaks when the API server stops.
        with contextlib.suppress(OSError, http.client.HTTPException):
            while True:
                path = f"/api/v1/pods?watch=1&resourceVersion={version}"
                with self.plane.open("GET", path) as lines:
                    for change in map(json.loads, lines):
                        pod, is_gone = change["object"], change["type"] == "DELETED"
                        version = pod["metadata"]["resourceVersion"]
                        self.history.append((pod, is_gone))
                        self.attentive.wait()
                        if "nodeName" in pod["spec"] and not is_gone:
                            self.tend(pod)

    def tend(self, pod):
        metadata = pod["metadata"]
        path = f"/api/v1/namespaces/{metadata['namespace']}/pods/{metadata['name']}"
        if metadata.get("deletionGracePeriodSeconds"):
            this_pod = {"uid": metadata["uid"]}
            self.send("DELETE", path, {"gracePeriodSeconds": 0, "preconditions": this_pod})
        elif pod["status"]["phase"] == "Pending" and not is_held(pod):
            state = {"running": {"startedAt": timestamp()}}
            containers = [{"name": c["name"], "state": state} for c in pod["spec"]["containers"]]
            status = {"phase": "Running", "startTime": timestamp(), "containerStatuses": containers}
            unchanged = {"resourceVersion": metadata["resourceVersion"]}
            self.send("PATCH", f"{path}/status", {"metadata": unchanged, "status": status})

    def send(self, method, path, body):
        try:
            self.plane.open(method, path, body).close()
        except urllib.error.HTTPError as error:
            # The pod has changed or gone, and the watch is about to say so.
            if error.code not in {404, 409}:
                raise RuntimeError(f"{method} {path}: {error.read()}") from error

    @contextlib.contextmanager
    def stalled(self):
        """Meanwhile no pod starts, and a deleted pod keeps its room."""
        self.attentive.clear()
        try:
            yield
        finally:
            self.attentive.set()


def is_held(pod):
    """Whether firesteel's init container would still be waiting."""
    return pod["metadata"].get("annotations", {}).get(GANG) == "forming"
