"""Each mistake gets one message on stderr that names the cause and the remedy."""

import pytest

from tests.spark.sessions import NEWEST
from tests.support.local import started
from tests.support.programs import PROGRAMS

PROGRAM = PROGRAMS / "raises.py"


@pytest.fixture
def refusal(firesteel, tmp_path):
    """Runs `firesteel run`, with some variables changed or removed, and returns its message."""

    def run(*arguments, **variables):
        environment = {k: str(v) for k, v in (NEWEST.environment() | variables).items() if v}
        with started([firesteel, "run", *arguments], tmp_path, environment) as run:
            run.wait(timeout=60)
        assert run.status in {1, 2}
        assert run.stdout == ""
        assert "panicked" not in run.stderr
        # The argument parser adds a line of usage.
        assert len(run.stderr.strip().split("\n\n")[0].splitlines()) == 1, run.stderr
        return run.stderr

    return run


def test_a_missing_main_file(refusal):
    assert "absent.py" in refusal("absent.py")


def test_a_cap_on_cores_that_fits_no_executor(refusal):
    message = refusal("--executor-cores", "4", "--conf", "spark.cores.max=3", PROGRAM)
    assert 'spark.cores.max is "3", but must be at least 4' in message


def test_no_java(refusal, tmp_path):
    message = refusal(PROGRAM, JAVA_HOME=None, PATH=tmp_path)
    assert "Java" in message
    assert "JAVA_HOME" in message


def test_a_java_home_without_java(refusal, tmp_path):
    message = refusal(PROGRAM, JAVA_HOME=tmp_path)
    assert str(tmp_path) in message
    assert "JAVA_HOME" in message


def test_no_spark(refusal):
    message = refusal(PROGRAM, SPARK_HOME=None, PYTHONPATH=None)
    assert "SPARK_HOME" in message
    assert "pip install pyspark" in message


def test_a_spark_home_without_spark(refusal, tmp_path):
    message = refusal(PROGRAM, SPARK_HOME=tmp_path)
    assert str(tmp_path) in message
    assert "SPARK_HOME" in message


def test_a_spark_that_is_too_old(refusal, tmp_path):
    (tmp_path / "jars").mkdir()
    (tmp_path / "jars" / "spark-core_2.12-3.4.4.jar").touch()
    message = refusal(PROGRAM, SPARK_HOME=tmp_path)
    assert "3.4" in message
    assert "3.5" in message


def test_a_size_that_spark_cannot_read(refusal):
    message = refusal("--executor-memory", "1.5g", PROGRAM)
    assert "1.5g" in message
    assert "memory" in message


def test_a_setting_without_a_value(refusal):
    message = refusal("--conf", "spark.speculation", PROGRAM)
    assert "spark.speculation" in message
    assert "=" in message


MANIFEST = """\
apiVersion: sparkoperator.k8s.io/v1beta2
kind: SparkApplication
metadata: {name: app}
spec:
  type: Python
  sparkVersion: 4.3.0
  image: spark:4.3.0
  mainApplicationFile: local:///absent.py
  driver: {}
  executor: {cores: 1}
"""


@pytest.mark.parametrize(
    ("right", "wrong", "cause"),
    [
        ("cores: 1", "cores: many", "spec.executor.cores"),
        ("cores: 1", "core: 1", "core"),
        ("kind: SparkApplication", "kind: Deployment", "SparkApplication"),
        ("", "", "/absent.py"),
    ],
    ids=["a wrong type", "a misspelt field", "another kind", "a missing main file"],
)
def test_a_wrong_manifest(right, wrong, cause, refusal, tmp_path):
    (tmp_path / "app.yaml").write_text(MANIFEST.replace(right, wrong))
    assert cause in refusal("app.yaml")
