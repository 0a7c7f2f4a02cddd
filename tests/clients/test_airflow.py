"""Airflow's operator and sensor, in real runs of the DAGs in callers/dags.py."""

import json
import os
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.clients.applications import CALLERS, IMAGE, add_sleeping_sidecar, mount, smallest
from tests.support import wait_until
from tests.support.kind import Application
from tools import fetch

ANSWER = f"Spark {fetch.NEWEST_SPARK} makes it 499500"
CAUSE = "ValueError: the ledger for March is missing"


@pytest.fixture(scope="module")
def installation(tmp_path_factory):
    """The variables of an Airflow that has its database."""
    variables = {
        "AIRFLOW_HOME": str(tmp_path_factory.mktemp("airflow")),
        "AIRFLOW__CORE__DAGS_FOLDER": str(CALLERS / "dags.py"),
        "AIRFLOW__CORE__LOAD_EXAMPLES": "false",
        "AIRFLOW__LOGGING__COLORED_CONSOLE_LOG": "false",
        "AIRFLOW_CONN_KUBERNETES_DEFAULT": "kubernetes://",
    }
    migrate = [fetch.client("airflow") / "airflow", "db", "migrate"]
    subprocess.run(migrate, env=os.environ | variables, check=True)
    return variables


@pytest.fixture
def run_dag(installation, cluster, call, tmp_path):
    def run(dag, manifest, succeeds=True):
        file = tmp_path / "manifest.json"
        file.write_text(json.dumps(manifest))
        name = manifest["metadata"]["name"]
        conf = json.dumps({"namespace": cluster.namespace, "manifest": str(file), "name": name})
        airflow = fetch.client("airflow") / "airflow"
        return call(airflow, "dags", "test", dag, "--conf", conf, succeeds=succeeds, **installation)

    return run


def streamed(output, text):
    """Whether the operator relayed `text` from the driver's log."""
    return any("[spark-kubernetes-driver]" in line and text in line for line in output.splitlines())


def test_the_operator_relays_logs_and_an_xcom_and_the_sensor_sees_success(run_dag, cluster):
    manifest = smallest("total", "total.py", "/airflow/xcom/return.json")
    spec = manifest["spec"]
    mount(spec, "/airflow/xcom", {"name": "xcom", "emptyDir": {}}, roles=["driver"])
    spec["driver"]["sidecars"] = [
        {
            "name": "airflow-xcom-sidecar",
            "image": IMAGE,
            "command": ["sh", "-c", 'trap "exit 0" INT; while true; do sleep 1; done'],
            "volumeMounts": spec["driver"]["volumeMounts"],
        }
    ]
    output = run_dag("pass_result", manifest)

    assert streamed(output, ANSWER), output
    assert "the next task received {'total': 499500}" in output
    assert "Spark application ended successfully" in output
    app = Application(cluster, "total").finish()
    assert cluster.get("pod", app.driver)["metadata"]["labels"]["dag_id"] == "pass_result"


@pytest.mark.full
def test_the_operator_succeeds_beside_an_endless_sidecar_and_cleans_up(run_dag, cluster):
    # With its random suffix, the name is as long as Airflow allows.
    manifest = smallest("long-" * 12, "total.py")
    add_sleeping_sidecar(manifest["spec"]["driver"])
    output = run_dag("submit", manifest)

    assert streamed(output, ANSWER), output
    wait_until(lambda: not cluster.find("sparkapplications,pods"), "the application to go")


@pytest.mark.full
def test_the_operator_fails_with_the_programs_exception(run_dag):
    output = run_dag("submit", smallest("raises", "raises.py"), succeeds=False)
    assert streamed(output, CAUSE), output


@pytest.mark.full
def test_a_task_that_times_out_in_line_and_is_retried_runs_its_job_once(run_dag, cluster):
    def tries():
        found = cluster.find("sparkapplications")
        numbers = [item["spec"]["driver"]["labels"]["try_number"] for item in found]
        apps = [Application(cluster, item["metadata"]["name"]) for item in found]
        return dict(zip(numbers, apps, strict=True))

    with ThreadPoolExecutor() as background, cluster.queue("held", maxApplications=0) as queue:
        airflow = background.submit(run_dag, "retry", smallest("total", "total.py"))
        wait_until(lambda: airflow.done() or "2" in tries(), "the retry")
        assert not airflow.done(), airflow.result()
        wait_until(lambda: tries()["2"].admission().get("place"), "the retry to be in line")
        # Room for both, so that only the operator keeps the first from running.
        cluster.kubectl("patch", queue, "--type=merge", '--patch={"spec": {"maxApplications": 2}}')
        output = airflow.result()

    first, second = tries()["1"], tries()["2"]
    assert "Spark job submitted but not yet started" in output
    assert streamed(output, ANSWER), output
    assert second.name in first.finish("FAILED").status()["applicationState"]["errorMessage"]
    assert "executionAttempts" not in first.status()
    assert second.finish().status()["executionAttempts"] == 1
    drivers = cluster.find("pods", "--selector=spark-role=driver")
    assert [pod["metadata"]["name"] for pod in drivers] == [second.driver]


@pytest.mark.full
def test_the_sensor_fails_with_the_drivers_log(run_dag, cluster):
    manifest = smallest("raises", "raises.py")
    cluster.apply(manifest)
    output = run_dag("sense", manifest, succeeds=False)

    assert "Spark application failed with state: FAILED" in output
    assert CAUSE in output
