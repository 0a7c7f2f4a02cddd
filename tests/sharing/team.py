"""A namespace whose pods kube-scheduler places, and its applications."""

import contextlib
import re
import time

from tests.controller.tenant import LABEL, Application, Tenant, eventually


class Team(Tenant):
    def __init__(self, cluster, name):
        super().__init__(cluster.plane, name)
        self.kubelets = cluster.kubelets

    def submit(self, name="job", executors=1, queue=None, executor=(), **spec):
        """Unless told otherwise, every pod asks for one core, so a gang takes two."""
        if queue:
            spec["batchSchedulerOptions"] = {"queue": queue}
        super().submit(name, executor={"instances": executors, **dict(executor)}, **spec)
        return Job(self, name)

    def submit_in_order(self, *names):
        """Kubernetes records ages in whole seconds."""
        jobs = []
        for name in names:
            time.sleep(bool(jobs))
            jobs.append(self.submit(name))
        return jobs

    def run(self, *args, **spec):
        return self.submit(*args, **spec).runs()

    def limit(self, name, hard, **spec):
        self.create("resourcequotas", {"metadata": {"name": name}, "spec": {"hard": hard, **spec}})
        eventually(lambda: self.get(f"resourcequotas/{name}")["status"], "the quota to be counted")

    def history(self):
        """Each state that the namespace's pods have been in together, as lists of pods."""
        pods = {}
        for pod, is_gone in list(self.kubelets.history):
            if pod["metadata"]["namespace"] == self.name:
                pods[pod["metadata"]["uid"]] = pod
                if is_gone:
                    del pods[pod["metadata"]["uid"]]
                yield list(pods.values())

    def clear(self):
        """No operator runs by now, so its finalizers are taken off by hand."""

        def is_empty():
            self.delete("pods", gracePeriodSeconds=0)
            names = self.names("pods")
            for name in names:
                with contextlib.suppress(OSError):
                    self.patch(f"pods/{name}", {"metadata": {"finalizers": None}})
            return not names

        # pytest shows this if the test has failed.
        for app in self.get("sparkapplications")["items"][:12]:
            status = app.get("status", {})
            print(self.name, app["metadata"]["name"], status.get("applicationState"))
            print("   ", status.get("firesteel"))
        for kind in ["scheduledsparkapplications", "sparkapplications"]:
            self.delete(kind)
        eventually(is_empty, f"the pods of {self.name} to go")


class Job(Application):
    def all_pods(self):
        return self.pods("driver") + self.pods("executor")

    def runs(self, executors=None):
        """Waits until the driver runs and, if a number is given, has just so many executors."""
        self.reaches("RUNNING")
        if executors is not None:
            eventually(lambda: self.has(executors), f"{self.name} to have {executors} executors")
        return self

    def has(self, executors):
        placed = ["nodeName" in pod.spec for pod in self.pods("executor")]
        return sum(placed) == executors

    def finish(self):
        self.runs().driver().exit(0)
        return self.reaches("COMPLETED")

    def waits_for(self, words):
        """Waits until the status gives a reason with these words, and returns it."""

        def reason():
            text = self.admission.get("waitingFor", "")
            return words in text and text

        return eventually(reason, f"{self.name} to wait for {words!r}")

    def is_in_line(self, place=None):
        admission = self.admission
        is_placed = admission.get("place") == place if place else admission.get("place")
        return is_placed and admission.get("waitingFor") and not self.all_pods()

    def queues(self, place=None):
        """Waits until it stands in line with no pods, in the one state that Airflow waits on."""
        eventually(lambda: self.is_in_line(place), f"{self.name} to be in line ({place=})")
        assert self.state == "SUBMITTED"
        return self

    def says(self, *facts):
        """Whether its error holds each name or figure as a word of its own."""
        return set(facts) <= set(re.findall(r"[\w/-]+(?:\.[\w/-]+)*", self.error))

    def history(self):
        """Each state that its pods have been in together."""
        for pods in self.tenant.history():
            yield [
                pod for pod in pods if pod["metadata"]["labels"][LABEL + "app-name"] == self.name
            ]

    def submissions(self):
        """The ids of all submissions that have had pods."""
        labels = [pod["metadata"]["labels"] for pods in self.history() for pod in pods]
        return {each[LABEL + "submission-id"] for each in labels}


def finish_all(jobs):
    """Ends each job as soon as it runs, and returns their names in that order."""
    left, order = list(jobs), []
    while left:
        job = eventually(lambda: next((j for j in left if j.state == "RUNNING"), None), "a run")
        left.remove(job.finish())
        order.append(job.name)
    return order
