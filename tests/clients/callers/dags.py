"""Airflow DAGs. `airflow dags test --conf` gives each its manifest or application."""

from datetime import timedelta

from airflow.providers.cncf.kubernetes.operators.spark_kubernetes import SparkKubernetesOperator
from airflow.providers.cncf.kubernetes.sensors.spark_kubernetes import SparkKubernetesSensor
from airflow.sdk import DAG, task

NAMESPACE = "{{ dag_run.conf.namespace }}"


def submit(**options):
    return SparkKubernetesOperator(
        task_id="submit",
        namespace=NAMESPACE,
        application_file="{{ dag_run.conf.manifest }}",
        **options,
    )


def sense():
    return SparkKubernetesSensor(
        task_id="sense",
        namespace=NAMESPACE,
        application_name="{{ dag_run.conf.name }}",
        attach_log=True,
        poke_interval=1,
    )


@task
def receive(result):
    print(f"the next task received {result}")


def be_patient_only_on_a_retry(context):
    context["task"].startup_timeout_seconds = 1 if context["ti"].try_number == 1 else 300


with DAG("submit"):
    submit()

with DAG("retry"):
    submit(
        retries=1,
        retry_delay=timedelta(),
        pre_execute=be_patient_only_on_a_retry,
        delete_on_termination=False,
    )

with DAG("sense"):
    sense()

with DAG("pass_result"):
    submitted = submit(do_xcom_push=True, random_name_suffix=False, delete_on_termination=False)
    receive(submitted.output) >> sense()
