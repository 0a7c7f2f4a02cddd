"""Who may talk to the master, and what the controller makes of their words."""

import grpc
import pytest

from tests.controller.master import fell_back, field, streams
from tests.controller.tenant import Pod, eventually

OK, REFUSED = grpc.StatusCode.OK, grpc.StatusCode.UNAUTHENTICATED


@pytest.fixture
def connect(plane, operator):
    with streams(plane, operator) as connect:
        yield connect


@pytest.fixture
def answer(connect):
    def answer(method, token):
        stream, _ = connect(method, token)
        # A refusal is all trailers, so only an accepted call has headers.
        return OK if stream.initial_metadata() else stream.code()

    return answer


def test_each_pod_is_let_in_under_its_own_role_and_across_a_restart(tenant, operator, answer):
    app = tenant.run()
    driver, executor = app.driver().token(), app.executor(1).token()
    assert answer("Drive", driver) == answer("Execute", executor) == OK
    assert answer("Drive", executor) == grpc.StatusCode.PERMISSION_DENIED
    assert answer("Execute", driver) == grpc.StatusCode.PERMISSION_DENIED
    with operator.down():
        pass
    eventually(lambda: answer("Drive", driver) == OK, "the driver to be let in again")


def test_any_other_token_is_refused(tenant, plane, answer):
    app = tenant.run()
    driver = app.driver()
    assert answer("Drive", driver.token()) == OK
    unbound = plane.account_token(tenant.name, "default", audiences=["firesteel"])
    for token in ["nonsense", plane.token, unbound, driver.token(audience="vault")]:
        assert answer("Drive", token) == REFUSED


def test_a_copy_of_a_pod_is_refused(tenant, operator, answer):
    app = tenant.run()
    executor = app.executor(1)
    with operator.down():
        executor.delete()
        metadata = {key: executor.metadata[key] for key in ["name", "labels", "ownerReferences"]}
        # The finalizer keeps the copy, and so its token, alive when the operator deletes it.
        metadata["finalizers"] = ["example.com/keep"]
        copy = Pod(tenant, tenant.create("pods", {"metadata": metadata, "spec": executor.spec}))
        token = copy.token()
    app.executor(3)
    assert answer("Execute", token) == REFUSED
    assert copy.is_leaving()


def test_an_abandoned_run_is_served_until_its_driver_has_gone(tenant, connect, answer):
    app = tenant.run()
    driver, executor = app.driver(), app.executor(1)
    stream, _ = connect("Drive", driver.token())
    assert stream.initial_metadata()
    app.edit(suspend=True)
    eventually(driver.is_leaving, "the driver's deletion")
    assert answer("Execute", executor.token()) == REFUSED
    assert stream.is_active()
    assert not executor.is_leaving()
    driver.leave()
    assert list(stream) == []
    executor.leave()


def test_a_fallback_hands_the_executors_to_spark(tenant, connect):
    app = tenant.run()
    ours, driver = app.pods("executor"), app.driver()
    metadata = {"name": "sparks-exec-1", "labels": ours[0].labels}
    spec = {"containers": [{"name": "spark-kubernetes-executor", "image": "spark"}]}
    sparks = Pod(tenant, tenant.create("pods", {"metadata": metadata, "spec": spec}))
    _, outbox = connect("Drive", driver.token())
    outbox.put(fell_back("Spark is 3.4.4"))
    assert "Spark is 3.4.4" in app.event("SparkSchedulerFallback")
    for executor in ours:
        executor.leave()
    sparks.start()
    eventually(lambda: app.status["executorState"].get(sparks.name) == "RUNNING", "the mirror")
    assert not sparks.is_leaving()
    assert app.run["fallback"] == "Spark is 3.4.4"


def test_the_drivers_reports_steer_its_executors_and_are_kept(tenant, operator, connect):
    counted = 'firesteel_tasks_total{outcome="succeeded"}'
    app = tenant.run()
    before = operator.metrics()[counted]
    first, driver = app.executor(1), app.driver()
    stream, outbox = connect("Drive", driver.token())
    follow = field(1, field(1, 1), field(2, field(1, 42), field(2, 1)))
    texts = enumerate(["etl", "http://ui:4040", "/logs", "zstd", "4.3.0"], start=2)
    registration = field(2, field(1, 1), *(field(number, text) for number, text in texts))
    wanted = field(6, field(1, field(2, 3), field(3, 1)))
    outbox.put(b"".join(field(1, item) for item in [follow, registration, wanted, field(3)]))
    app.executor(3)
    assert app.run["registration"] == {
        "name": "etl",
        "uiAddress": "http://ui:4040",
        "eventLogDir": "/logs",
        "eventLogCodec": "zstd",
        "sparkVersion": "4.3.0",
    }

    first.exit(137, "OOMKilled")
    assert any(b"raise spark.executor.memoryOverhead" in batch for batch in stream)

    outbox.put(field(1, field(4)) + field(1, field(5, field(1, "local[*]"))))
    assert "local[*]" in app.event("SparkDriverChoseAnotherMaster")
    eventually(lambda: all(pod.is_leaving() for pod in app.pods("executor")), "their release")
    driver.exit(0)
    assert app.reaches("COMPLETED").run["tasks"] == {"succeeded": 42, "failed": 1, "killed": 0}
    assert operator.metrics()[counted] - before == 42
