"""The operator as a process on this machine."""

import contextlib
import itertools
import os
import subprocess
import urllib.request

from tests.controller.control_plane import free_port
from tests.support import FIRESTEEL, wait_until

NUMBERS = itertools.count(1)


class Operator:
    def __init__(self, kubeconfig, args, log):
        self.port, self.metrics_port = free_port(), free_port()
        self.kubeconfig, self.log = kubeconfig, log
        self.args = [
            *(arg for arg in args if "listen=" not in arg),
            f"--listen=127.0.0.1:{self.port}",
            f"--metrics-listen=127.0.0.1:{self.metrics_port}",
        ]

    @classmethod
    def of(cls, plane, release):
        """An operator with the account and arguments of a release's Deployment."""
        deployment = plane.get(f"/apis/apps/v1/namespaces/{release}/deployments")["items"][0]
        pod = deployment["spec"]["template"]["spec"]
        token = plane.account_token(release, pod["serviceAccountName"])
        kubeconfig = plane.write_kubeconfig(release, token, namespace=release)
        log = plane.folder / f"operator-{next(NUMBERS)}.log"
        return cls(kubeconfig, pod["containers"][0]["args"], log)

    def having(self, *args):
        """Another operator, with these arguments added or changed."""
        by_flag = {arg.partition("=")[0]: arg for arg in [*self.args, *args]}
        return Operator(self.kubeconfig, by_flag.values(), self.log)

    def start(self):
        environment = {**os.environ, "KUBECONFIG": str(self.kubeconfig)}
        with self.log.open("a") as log:
            command = [FIRESTEEL, "operator", *self.args]
            self.process = subprocess.Popen(command, env=environment, stderr=log)
        wait_until(self.is_ready, "the operator", 30)

    def is_ready(self):
        assert self.process.poll() is None, self.log.read_text()
        with contextlib.suppress(OSError):
            return self.page("/readyz")

    def kill(self):
        self.process.kill()
        self.process.wait()

    @contextlib.contextmanager
    def running(self):
        self.start()
        try:
            yield self
        finally:
            self.kill()

    @contextlib.contextmanager
    def down(self):
        self.kill()
        try:
            yield
        finally:
            self.start()

    @contextlib.contextmanager
    def log_checked(self):
        """Prints what it logs meanwhile, which must show no panic and no missing right."""
        self.log.touch()
        logged = len(self.log.read_text())
        yield
        log = self.log.read_text()[logged:]
        print(log)
        assert "panicked" not in log
        assert 'User "system:serviceaccount' not in log, "the chart grants too little"

    def page(self, path):
        with urllib.request.urlopen(f"http://127.0.0.1:{self.metrics_port}{path}") as response:
            return response.read().decode()

    def metrics(self):
        samples = [line for line in self.page("/metrics").splitlines() if not line.startswith("#")]
        return {name: float(value) for name, value in (line.rsplit(" ", 1) for line in samples)}
