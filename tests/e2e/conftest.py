import secrets
import shutil

import pytest

from .api import NAMESPACES, new_namespace
from .cluster import cluster
from .server import Server
from .tools import Tool


def pytest_addoption(parser):
    parser.addoption(
        "--real",
        action="store_true",
        help="point the clients at a real kube-apiserver, to check the tests themselves",
    )


@pytest.fixture(scope="session")
def real_cluster(tmp_path_factory):
    with cluster(tmp_path_factory.mktemp("cluster"), crds=True, controllers=True) as running:
        yield running


@pytest.fixture
def namespace():
    return f"test-{secrets.token_hex(4)}"


@pytest.fixture
def server(tmp_path):
    with Server(tmp_path) as running:
        yield running


@pytest.fixture
def kubeconfig(request, tmp_path, namespace):
    """The kubeconfig of a server, whose current namespace is a new one."""
    if request.config.getoption("--real"):
        real = request.getfixturevalue("real_cluster")
        api, original = real.admin, real.kubectl.kubeconfig
    else:
        ours = request.getfixturevalue("server")
        api, original = ours.api, ours.kubeconfig
    api.post(NAMESPACES, new_namespace(namespace)).expect(201)
    path = shutil.copy(original, tmp_path / "kubeconfig")
    Tool("kubectl", path)("config set-context --current --namespace", namespace)
    return path


@pytest.fixture
def kubectl(kubeconfig):
    return Tool("kubectl", kubeconfig)
