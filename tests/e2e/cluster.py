"""A real control plane on loopback, from the programs on PATH."""

import secrets
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from .api import Api
from .programs import ROOT, Daemon, free_ports, run
from .tools import Tool

AUTHORITY = "certs/apiserver.crt"
CONTROLLERS = "garbage-collector", "namespace", "clusterrole-aggregation"


class Etcd(Daemon):
    """One member. After `kill`, `start` brings it back with its data and its address."""

    def __init__(self, folder: Path) -> None:
        self.url, peer = (f"http://127.0.0.1:{port}" for port in free_ports(2))
        flags = {
            "data-dir": "etcd",
            "listen-client-urls": self.url,
            "advertise-client-urls": self.url,
            "listen-peer-urls": peer,
            "initial-advertise-peer-urls": peer,
            "initial-cluster": f"default={peer}",
        }
        super().__init__(folder / "etcd.log", "etcd", *as_flags(flags))

    def wait_until_healthy(self) -> None:
        self.wait_until(lambda: Api(self.url).get("/health").status == 200)


@dataclass
class Cluster:
    folder: Path
    admin: Api
    guest: Api
    """The user `guest`, who has no rights."""
    kubectl: Tool
    daemons: list[Daemon]
    seconds_to_ready: float


@contextmanager
def cluster(
    folder: Path, *, crds: bool, controllers: bool, flags: dict[str, str] | None = None
) -> Iterator[Cluster]:
    """Run etcd and kube-apiserver, optionally with our definitions as CRDs and with controllers."""
    (port,) = free_ports(1)
    admin, guest = (Api(f"https://127.0.0.1:{port}", secrets.token_hex(16)) for _ in range(2))
    users = f"{admin.token},admin,1,system:masters\n{guest.token},guest,2\n"
    (folder / "tokens.csv").write_text(users)
    run("openssl", "genrsa", "-out", folder / "accounts.key", "2048")
    issue_certificate(folder, "proxy-ca")
    issue_certificate(folder, "front-proxy", issuer="proxy-ca")
    kubectl = Tool("kubectl", admin.write_kubeconfig(folder / "kubeconfig", folder / AUTHORITY))

    with ExitStack() as running:

        def start(program: str, flags: dict[str, str]) -> Daemon:
            daemon = Daemon(folder / f"{program}.log", program, *as_flags(flags))
            return running.enter_context(daemon)

        began = time.monotonic()
        etcd = running.enter_context(Etcd(folder))
        apiserver = start("kube-apiserver", apiserver_flags(port, etcd.url) | (flags or {}))
        apiserver.wait_until(admin.is_ready)
        started = Cluster(
            folder, admin, guest, kubectl, [etcd, apiserver], time.monotonic() - began
        )
        if crds:
            kubectl("create -f", ROOT / "openapi/definitions")
            kubectl("wait --for=condition=Established crd --all")
        if controllers:
            settings = {
                "kubeconfig": "kubeconfig",
                "leader-elect": "false",
                "secure-port": "0",
                "controllers": ",".join(f"{name}-controller" for name in CONTROLLERS),
            }
            started.daemons.append(start("kube-controller-manager", settings))
        yield started


def bare_cluster(folder: Path) -> AbstractContextManager[Cluster]:
    """kube-apiserver as envtest starts it, which is what `--profile kubernetes` stands for."""
    flags = {
        "allow-privileged": "true",
        "disable-admission-plugins": "ServiceAccount",
        "service-cluster-ip-range": "10.0.0.0/24",
        # The aggregator then looks for endpoints, of which there are none, and dials no ClusterIP.
        "enable-aggregator-routing": "true",
    }
    return cluster(folder, crds=False, controllers=False, flags=flags)


def apiserver_flags(port: int, etcd_url: str) -> dict[str, str]:
    return {
        "etcd-servers": etcd_url,
        "bind-address": "127.0.0.1",
        "advertise-address": "127.0.0.1",
        "secure-port": str(port),
        "cert-dir": "certs",
        "endpoint-reconciler-type": "none",
        # On loopback, so that the aggregator's probes of a ClusterIP never leave the machine.
        "service-cluster-ip-range": "127.77.0.0/24",
        "token-auth-file": "tokens.csv",
        "authorization-mode": "RBAC",
        "service-account-issuer": f"https://127.0.0.1:{port}",
        "service-account-key-file": "accounts.key",
        "service-account-signing-key-file": "accounts.key",
        "requestheader-client-ca-file": "proxy-ca.crt",
        "requestheader-allowed-names": "front-proxy",
        "requestheader-username-headers": "X-Remote-User",
        "requestheader-group-headers": "X-Remote-Group",
        "requestheader-extra-headers-prefix": "X-Remote-Extra-",
        "proxy-client-cert-file": "front-proxy.crt",
        "proxy-client-key-file": "front-proxy.key",
    }


def issue_certificate(folder: Path, name: str, issuer: str | None = None) -> tuple[Path, Path]:
    """Make NAME.crt and NAME.key: a client's certificate from `issuer`, or else a CA's."""
    words = "req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256"
    words += f" -subj /CN={name} -out {name}.crt -keyout {name}.key"
    if issuer:
        words += f" -CA {issuer}.crt -CAkey {issuer}.key"
        words += " -addext basicConstraints=CA:FALSE -addext extendedKeyUsage=clientAuth"
    run("openssl", *words.split(), cwd=folder)
    return folder / f"{name}.crt", folder / f"{name}.key"


def as_flags(values: dict[str, str]) -> list[str]:
    return [f"--{name}={value}" for name, value in values.items()]
