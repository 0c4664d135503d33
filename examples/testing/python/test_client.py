"""Tests of code that uses the official client: `pip install` the wheel, then `pytest`."""

import pytest
import urllib3
from kubernetes import client, config, watch

MACHINE_API = "openshift-machine-api"


@pytest.fixture
def connection(apiserver):
    with config.new_client_from_config(str(apiserver.kubeconfig)) as connection:
        yield connection


@pytest.fixture
def api(connection):
    return client.CoreV1Api(connection)


def ensure(api, name):
    """Under test: a create that can't know whether a lost attempt has landed."""
    for _ in range(3):
        try:
            return api.create_namespaced_config_map("default", {"metadata": {"name": name}})
        except urllib3.exceptions.HTTPError:
            continue
        except client.ApiException as error:
            if error.status != 409:
                raise
            return api.read_namespaced_config_map(name, "default")
    raise TimeoutError(name)


def wait_for(api, name, version):
    """Under test: a watch that starts afresh when its version has expired."""
    events = watch.Watch().stream(
        api.list_namespaced_config_map, "default", resource_version=version, timeout_seconds=30
    )
    try:
        return next(event["object"] for event in events if event["object"].metadata.name == name)
    except client.ApiException as error:
        if error.status != 410:
            raise
        return wait_for(api, name, version="0")


def test_a_create_survives_a_lost_reply(apiserver, api):
    apiserver.add_fault(verb="create", resource="configmaps", drop_response=True, times=1)

    assert ensure(api, "settings").metadata.name == "settings"
    assert [request["code"] for request in apiserver.requests(verb="create")] == [201, 409]


def test_a_watch_survives_an_expired_version(apiserver, api):
    version = ensure(api, "first").metadata.resource_version
    ensure(api, "second")
    apiserver.compact()

    assert wait_for(api, "second", version).metadata.name == "second"
    assert len(apiserver.requests(verb="watch")) > 1


@pytest.mark.apiserver(load="../../manifests")
def test_the_operator_follows_an_autoscaler(apiserver, connection):
    objects = client.CustomObjectsApi(connection)
    autoscalers = ("autoscaling.openshift.io", "v1beta1", MACHINE_API, "machineautoscalers")
    machine_sets = ("machine.openshift.io", "v1beta1", MACHINE_API, "machinesets")

    objects.patch_namespaced_custom_object(*autoscalers, "workers", {"spec": {"maxReplicas": 20}})
    apiserver.settle()

    machine_set = objects.get_namespaced_custom_object(*machine_sets, "workers")
    annotations = machine_set["metadata"]["annotations"]
    assert annotations["machine.openshift.io/cluster-api-autoscaler-node-group-max-size"] == "20"
