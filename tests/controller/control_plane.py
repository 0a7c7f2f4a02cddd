"""A real Kubernetes control plane on loopback, with no kubelets."""

import base64
import contextlib
import json
import secrets
import socket
import ssl
import subprocess
import urllib.error
import urllib.request

from tests.support import REPOSITORY, wait_until
from tools import fetch

CHART = REPOSITORY / "charts/firesteel"
DEFINITIONS = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions"


def free_port():
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        return listener.getsockname()[1]


def signing_key():
    """A P-256 key as PEM. SEC 1 lets the public half be left out, so this needs no library."""
    der = bytes.fromhex("30310201010420 7f") + secrets.token_bytes(31)
    der += bytes.fromhex("a00a06082a8648ce3d030107")
    body = base64.encodebytes(der).decode()
    return f"-----BEGIN EC PRIVATE KEY-----\n{body}-----END EC PRIVATE KEY-----\n"


class ControlPlane(contextlib.ExitStack):
    """etcd and kube-apiserver, and an administrator's client. Leaving it stops them."""

    def __init__(self, folder):
        super().__init__()
        self.folder = folder
        self.port = free_port()
        self.token = secrets.token_hex(16)
        self.certificate = folder / "apiserver.crt"
        self.kubeconfig = self.write_kubeconfig("admin", self.token)

    def start(self):
        etcd = f"http://127.0.0.1:{free_port()}"
        self.spawn(
            "etcd",
            f"--data-dir={self.folder / 'etcd'}",
            f"--listen-client-urls={etcd}",
            f"--advertise-client-urls={etcd}",
            f"--listen-peer-urls=http://127.0.0.1:{free_port()}",
            "--unsafe-no-fsync",
        )
        key, tokens = self.folder / "accounts.key", self.folder / "tokens.csv"
        key.write_text(signing_key())
        tokens.write_text(f"{self.token},admin,admin,system:masters\n")
        self.spawn(
            "kube-apiserver",
            f"--etcd-servers={etcd}",
            f"--cert-dir={self.folder}",
            "--bind-address=127.0.0.1",
            "--advertise-address=127.0.0.1",
            "--endpoint-reconciler-type=none",
            f"--secure-port={self.port}",
            f"--token-auth-file={tokens}",
            "--authorization-mode=RBAC",
            "--enable-admission-plugins=OwnerReferencesPermissionEnforcement",
            "--service-account-issuer=https://kubernetes.default.svc",
            f"--service-account-key-file={key}",
            f"--service-account-signing-key-file={key}",
            "--service-cluster-ip-range=10.96.0.0/16",
        )
        wait_until(self.is_ready, f"the API server (logs are in {self.folder})")

    def is_ready(self):
        with contextlib.suppress(OSError):
            self.tls = ssl.create_default_context(cafile=self.certificate)
            return self.get("/api/v1/namespaces/default")

    def install(self):
        """The chart comes before the garbage collector, which is slow to find new kinds."""
        self.run("helm", "install", "firesteel", CHART, "-n", "firesteel", "--create-namespace")
        controllers = "--controllers=garbagecollector,resourcequota,pvc-protection"
        self.start_component("kube-controller-manager", controllers)

    def start_component(self, program, *args):
        alone = ["--leader-elect=false", "--secure-port=0", "--kube-api-qps=500"]
        self.spawn(program, f"--kubeconfig={self.kubeconfig}", *alone, *args)

    def spawn(self, program, *args):
        with (self.folder / f"{program}.log").open("w") as log:
            process = subprocess.Popen([fetch.program(program), *args], stdout=log, stderr=log)
        self.callback(process.wait)
        self.callback(process.kill)

    def write_kubeconfig(self, name, token, namespace="default"):
        cluster = {
            "server": f"https://127.0.0.1:{self.port}",
            "certificate-authority": str(self.certificate),
        }
        context = {"cluster": "test", "user": name, "namespace": namespace}
        config = {
            "apiVersion": "v1",
            "kind": "Config",
            "clusters": [{"name": "test", "cluster": cluster}],
            "users": [{"name": name, "user": {"token": token}}],
            "contexts": [{"name": "test", "context": context}],
            "current-context": "test",
        }
        path = self.folder / f"{name}.kubeconfig"
        path.write_text(json.dumps(config))
        path.chmod(0o600)
        return path

    def run(self, program, *args, stdin=None):
        """Runs kubectl or helm as the administrator, and returns its output."""
        command = [fetch.program(program), f"--kubeconfig={self.kubeconfig}", *args]
        done = subprocess.run(command, input=stdin, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def open(self, method, path, body=None):
        flavour = "merge-patch+json" if method == "PATCH" else "json"
        request = urllib.request.Request(
            f"https://127.0.0.1:{self.port}{path}",
            method=method,
            data=None if body is None else json.dumps(body).encode(),
            headers={
                "Authorization": f"Bearer {self.token}",
                "Content-Type": f"application/{flavour}",
            },
        )
        return urllib.request.urlopen(request, context=self.tls)

    def call(self, method, path, body=None):
        """Makes one request. Gives None for what does not exist."""
        try:
            with self.open(method, path, body) as response:
                return json.load(response)
        except urllib.error.HTTPError as error:
            if (method, error.code) == ("GET", 404):
                return None
            raise OSError(f"{method} {path}: {error.read().decode()}") from None

    def get(self, path):
        return self.call("GET", path)

    def account_token(self, namespace, account, **spec):
        path = f"/api/v1/namespaces/{namespace}/serviceaccounts/{account}/token"
        return self.call("POST", path, {"spec": spec})["status"]["token"]

    def allows(self, account, verb, resource, **attributes):
        """Whether the service account NAMESPACE:NAME has a right."""
        attributes |= {"verb": verb, "resource": resource}
        spec = {"user": f"system:serviceaccount:{account}", "resourceAttributes": attributes}
        path = "/apis/authorization.k8s.io/v1/subjectaccessreviews"
        return self.call("POST", path, {"spec": spec})["status"]["allowed"]
