"""Tests of the installed wheel. `.ci/examples` runs them."""

import os
import pty
import shutil
import signal
import socket
import subprocess
import sys
from datetime import timedelta
from importlib import resources
from urllib.parse import urlsplit

import pytest
from kubernetes import client, config

from autoscaling_apiserver import Error, Server, find_binary

pytestmark = pytest.mark.apiserver(load="../../examples/manifests", tls=False)


def connect(server):
    return config.new_client_from_config(str(server.kubeconfig))


def test_the_package_is_typed_and_needs_no_path(monkeypatch):
    assert resources.files("autoscaling_apiserver").joinpath("py.typed").is_file()
    monkeypatch.setenv("PATH", "")
    find_binary.cache_clear()
    with Server() as server:
        assert server.faults() == []
    assert not server.kubeconfig.parent.exists()
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection(("127.0.0.1", urlsplit(server.url).port))


def test_without_its_wheel_the_package_looks_on_the_path(tmp_path):
    shutil.copytree(resources.files("autoscaling_apiserver"), tmp_path / "autoscaling_apiserver")

    def find(path):
        # -S hides the installed package.
        command = [
            sys.executable,
            "-Sc",
            "import autoscaling_apiserver as a; print(a.find_binary())",
        ]
        return subprocess.run(
            command, cwd=tmp_path, env={"PATH": path}, capture_output=True, text=True
        )

    assert find(str(find_binary().parent)).stdout == f"{find_binary()}\n"
    assert "or put it on PATH" in find(str(tmp_path)).stderr


@pytest.mark.apiserver(tls=True, operator=False)
def test_markers_add_up_and_the_closest_wins(apiserver):
    assert apiserver.url.startswith("https://")
    machine_set = client.CustomObjectsApi(connect(apiserver)).get_namespaced_custom_object(
        "machine.openshift.io", "v1beta1", "openshift-machine-api", "machinesets", "workers"
    )
    assert "annotations" not in machine_set["metadata"]


def test_the_controls(apiserver):
    api = client.CoreV1Api(connect(apiserver))
    apiserver.add_fault(group="", delay_ms=1, times=5)
    api.create_namespace({"metadata": {"name": "kept"}})
    api.create_namespace({"metadata": {"name": "dry"}}, dry_run="All")
    assert apiserver.faults() == [{"match": {"group": ""}, "delayMs": 1, "times": 5, "hits": 2}]
    for dry_run, name in [(False, "kept"), (True, "dry")]:
        [request] = apiserver.requests(verb="create", code=201, dry_run=dry_run)
        assert request["body"]["metadata"]["name"] == name
    apiserver.clear_faults()
    assert apiserver.faults() == []

    watch = api.list_namespace(watch=True, label_selector="none", _preload_content=False)
    apiserver.close_watches()
    assert watch.read() == b""

    apiserver.reset()
    assert apiserver.requests() == []
    assert "kept" not in [namespace.metadata.name for namespace in api.list_namespace().items]


def test_errors_name_their_cause(apiserver, tmp_path):
    with pytest.raises(Error, match="unknown field `kind`"):
        apiserver.add_fault(kind="Pod", status=500)
    with pytest.raises(Error, match=r"did not start.*missing\.yaml"):
        Server(load=tmp_path / "missing.yaml")


def test_ctrl_c_reaches_the_command_of_run_once():
    # It waits for Ctrl-C, and then counts the further ones until `run` passes on a later signal.
    count = """if True:
        import signal
        wanted = {signal.SIGINT, signal.SIGUSR1}
        signal.pthread_sigmask(signal.SIG_BLOCK, wanted)
        print("ready", flush=True)
        signal.sigwait({signal.SIGINT})
        print("interrupted", flush=True)
        raise SystemExit(signal.sigwait(wanted) == signal.SIGINT)
    """
    keyboard, terminal = pty.openpty()
    with subprocess.Popen(
        [find_binary(), "run", "--", sys.executable, "-c", count],
        preexec_fn=lambda: take_terminal(terminal),
        stdout=subprocess.PIPE,
    ) as run:
        assert run.stdout.readline() == b"ready\n"
        # Stopped, `run` can't send its copy so early that the kernel merges the two.
        run.send_signal(signal.SIGSTOP)
        os.write(keyboard, b"\x03")
        assert run.stdout.readline() == b"interrupted\n"
        run.send_signal(signal.SIGCONT)
        run.send_signal(signal.SIGUSR1)
    os.close(keyboard)
    os.close(terminal)
    assert run.returncode == 0


def take_terminal(terminal):
    stdout = os.dup(1)
    os.login_tty(terminal)
    os.dup2(stdout, 1)


def test_a_fault_rule_can_name_the_caller(apiserver):
    apiserver.add_fault(status=503, user="admin", user_agent="manager/")
    assert apiserver.faults()[0]["match"] == {"user": "admin", "userAgent": "manager/"}


def test_a_fault_rule_for_a_kind_warns_and_names_the_plural(apiserver):
    with pytest.warns(UserWarning, match='use the plural "machinesets"') as caught:
        apiserver.add_fault(status=500, resource="MachineSet")
    assert caught[0].filename == __file__


@pytest.mark.apiserver(
    load="../../examples/cluster", profile="cluster", clock="manual", seed=7, disable=["scheduler"]
)
def test_a_live_cluster_moves_only_when_it_is_advanced(apiserver):
    core, began = client.CoreV1Api(connect(apiserver)), apiserver.now()
    apiserver.advance("1m")
    apiserver.advance(timedelta(seconds=29))
    assert core.list_node().items == []
    apiserver.advance(1)
    (node,) = core.list_node().items
    assert node.metadata.creation_timestamp == apiserver.now() == began + timedelta(seconds=90)
    assert [pod.status.phase for pod in core.list_namespaced_pod("default").items] == ["Pending"]
    with pytest.raises(Error, match="time doesn't go back"):
        apiserver.advance(-1)
