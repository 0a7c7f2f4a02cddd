"""One run, from the manifest to its end."""

import re

from tests.controller.tenant import LABEL, eventually, timestamp


def test_a_run_completes_under_kubeflows_names_and_leaves_only_its_driver(tenant, operator):
    before = operator.metrics()
    app = tenant.submit()
    driver, executors = app.driver(), [app.executor(1), app.executor(2)]
    status = app.status
    assert status["applicationState"] == {"state": "SUBMITTED"}
    assert re.fullmatch("spark-[0-9a-f]{32}", status["sparkApplicationId"])
    assert (status["submissionAttempts"], status["executionAttempts"]) == (1, 1)
    assert status["executorState"] == {pod.name: "PENDING" for pod in executors}
    assert status["driverInfo"] == {
        "podName": "job-driver",
        "webUIServiceName": "job-ui-svc",
        "webUIAddress": tenant.get("services/job-ui-svc")["spec"]["clusterIP"] + ":4040",
        "webUIPort": 4040,
    }
    for pod in [driver, *executors]:
        assert pod.labels[LABEL + "submission-id"] == status["submissionID"]
        assert pod.labels["spark-app-selector"] == status["sparkApplicationId"]
    assert len(tenant.names("services")) == 2

    def rise(metric):
        return operator.metrics()[metric] - before[metric]

    app.start()
    eventually(lambda: rise("spark_executor_running_count") == 2, "the gauges")
    assert rise("spark_application_running_count") == 1

    # A sidecar keeps the pod in its phase.
    driver.exit(0, phase="Running")
    assert app.reaches("COMPLETED").status["terminationTime"]
    assert set(app.status["executorState"].values()) == {"COMPLETED"}
    for executor in executors:
        executor.leave()
    assert tenant.names("services") == ["job-ui-svc"]
    assert "finalizers" not in driver.read()["metadata"]
    assert "activeDeadlineSeconds" not in driver.read()["spec"]
    for reason in ["Added", "Submitted", "Completed"]:
        app.event("SparkApplication" + reason)
    for reason in ["DriverRunning", "DriverCompleted", "ExecutorPending", "ExecutorRunning"]:
        app.event("Spark" + reason)
    for metric in ["count", "submit_count", "success_count", "start_latency_seconds_count"]:
        assert rise("spark_application_" + metric) == 1
    assert rise("spark_executor_success_count") == 2
    assert rise("spark_application_running_count") == rise("spark_executor_running_count") == 0


def test_the_drivers_last_words_reach_the_status_and_an_event(tenant):
    app = tenant.run()
    words = "ZeroDivisionError: " + "é" * 2000
    app.driver().exit(1, message=words + "\n")
    expected = "driver container failed with ExitCode: 1, Reason: Error. " + words
    assert app.reaches("FAILED").error == expected
    assert app.event("SparkDriverFailed").startswith(expected[:400])


def test_a_driver_that_exits_0_after_its_deletion_has_failed(tenant):
    app = tenant.run()
    driver = app.driver()
    driver.delete(grace=30)
    driver.exit(0)
    assert app.reaches("FAILED").error == "driver pod was deleted"
    driver.leave()


def test_deletion_removes_everything_and_frees_the_name(tenant):
    app = tenant.run()
    pods = app.pods("driver") + app.pods("executor")
    tenant.delete(app.path)
    for pod in pods:
        pod.leave()
    eventually(lambda: not tenant.names("services") + tenant.names("configmaps"), "the collector")

    first = tenant.run().driver()
    tenant.delete(app.path)
    again = tenant.submit().reaches("SUBMITTED")
    eventually(first.is_leaving, "the first driver's deletion")
    assert "driverUid" not in again.run
    first.leave()
    assert again.driver().uid != first.uid


def test_a_deletion_that_orphans_leaves_the_pods_and_lets_go_of_them(tenant):
    app = tenant.run()
    driver = app.driver()
    tenant.delete(app.path, propagationPolicy="Orphan")
    eventually(lambda: not tenant.get(app.path), "the application to go")
    eventually(lambda: "finalizers" not in driver.read()["metadata"], "the finalizer to go")
    assert "job-driver exists" in tenant.submit().reaches("FAILED").error
    assert not driver.is_leaving()


def test_a_driver_that_the_watch_has_lost_is_looked_for_before_it_is_mourned(tenant):
    app = tenant.run()
    driver = app.driver()
    unwatched = {"labels": {LABEL + "launched-by-spark-operator": None}, "finalizers": None}
    tenant.patch(driver.path, {"metadata": unwatched})
    app.executor(1).delete()
    app.executor(3)
    assert app.state == "RUNNING"
    driver.delete()
    app.executor(2).delete()
    assert app.reaches("FAILED").error == "driver pod not found"


def test_a_bad_image_is_shown_at_once_and_fails_at_the_deadline(tenant):
    app = tenant.submit(sparkConf={"spark.firesteel.startTimeout": "60s"})
    driver = app.driver()
    driver.wait("ImagePullBackOff", "no such tag")
    assert "ImagePullBackOff: no such tag" in app.event("SparkDriverPending")
    assert app.error == "pod job-driver is waiting: ImagePullBackOff: no such tag"
    assert app.state == "SUBMITTED"
    executors = [app.executor(1), app.executor(2)]

    tenant.patch(f"{driver.path}/status", {"status": {"startTime": timestamp(seconds_ago=59)}})
    assert "spark.firesteel.startTimeout): ImagePullBackOff" in app.reaches("FAILED").error
    assert driver.read()["spec"]["activeDeadlineSeconds"] == 1
    for executor in executors:
        executor.leave()


def test_a_volume_that_cannot_be_mounted_is_named(tenant):
    app = tenant.submit()
    driver = app.driver()
    about = {"kind": "Pod", "namespace": tenant.name, "name": driver.name, "uid": driver.uid}
    warning = {"type": "Warning", "reason": "FailedMount", "message": 'secret "keys" not found'}
    tenant.create("events", {"metadata": {"name": "mount"}, "involvedObject": about, **warning})
    creating = {"waiting": {"reason": "ContainerCreating"}}
    driver.report("Pending", creating, startTime=timestamp(seconds_ago=10))
    assert 'FailedMount: secret "keys" not found' in app.event("SparkDriverPending")


def test_a_lost_executor_is_replaced_under_a_new_id_with_its_cause_kept(tenant):
    app = tenant.run(executor={"memory": "512m"})
    first, second = app.executor(1), app.executor(2)
    first.exit(137, "OOMKilled")
    cause = "memory limit of 896Mi; raise spark.executor.memoryOverhead"
    assert cause in app.event("SparkExecutorFailed")
    assert cause in app.run["lastExecutorLoss"]
    second.delete()
    replacements = {app.executor(3).name: "PENDING", app.executor(4).name: "PENDING"}
    lost = {first.name: "FAILED", second.name: "FAILED"}
    assert app.status["executorState"] == lost | replacements
    assert len(app.run["executorFailures"]) == 1
    assert not first.read()


def test_the_failure_limit_stops_the_run_and_keeps_the_logs(tenant):
    app = tenant.run(
        executor={"instances": 3, "deleteOnTermination": False},
        sparkConf={"spark.executor.maxNumFailures": "2"},
    )
    driver, (first, second, third) = app.driver(), map(app.executor, [1, 2, 3])
    first.exit(1, message="Invalid initial heap size: -Xmse")
    second.exit(1, message="Invalid initial heap size: -Xmse")
    assert re.search(r"maxNumFailures \(2\).*-Xmse", app.reaches("FAILED").error)
    assert [pod.read()["spec"]["activeDeadlineSeconds"] for pod in (driver, third)] == [1, 1]
    assert not any(pod.is_leaving() for pod in (driver, first, second, third))


def with_claims(**settings):
    volume = "executor.volumes.persistentVolumeClaim.spark-local-dir-1."
    settings |= {
        volume + "mount.path": "/scratch",
        volume + "options.claimName": "OnDemand",
        volume + "options.storageClass": "fast",
        volume + "options.sizeLimit": "1Gi",
    }
    return {"spark.kubernetes." + key: value for key, value in settings.items()}


def test_claims_that_the_driver_does_not_own_go_with_their_executor(tenant):
    app = tenant.run(sparkConf=with_claims(**{"driver.ownPersistentVolumeClaim": "false"}))
    app.executor(1).delete()
    expected = [app.executor(number).name + "-pvc-0" for number in (2, 3)]
    eventually(lambda: tenant.names("persistentvolumeclaims") == expected, "the first claim to go")


def test_claims_made_on_demand_pass_to_a_replacement_and_end_with_the_run(tenant):
    app = tenant.run(sparkConf=with_claims())

    def claim(number):
        volumes = app.executor(number).spec["volumes"]
        (source,) = (v["persistentVolumeClaim"] for v in volumes if "persistentVolumeClaim" in v)
        return source["claimName"]

    claims = [claim(1), claim(2)]
    app.executor(1).delete()
    assert claim(3) == claims[0]
    assert tenant.names("persistentvolumeclaims") == claims

    executors = app.pods("executor")
    app.driver().exit(0)
    for executor in executors:
        executor.leave()
    eventually(lambda: not tenant.names("persistentvolumeclaims"), "the claims to go")
