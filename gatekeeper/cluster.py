"""Run blocks of work on a Dask cluster, with the same answers as on this machine."""

import ipaddress
import pickle
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager
from functools import partial
from importlib.metadata import version
from typing import Any
from urllib.parse import urlsplit

from gatekeeper.errors import InputError, MissingDependencyError
from gatekeeper.workers import Answer, Common, Item, executor

try:
    import dask.config
    from distributed import Client, KilledWorker, Security
except ImportError:
    raise MissingDependencyError(
        "--scheduler needs Dask. Run: pip install 'synthetic-data-gatekeeper[dask]'"
    ) from None

PATIENCE = 60  # seconds to wait while the cluster has no worker
_DISTRIBUTION = "synthetic-data-gatekeeper"


@contextmanager
def on_cluster(address: str) -> Iterator[None]:
    """Send every `run_blocks` inside to this scheduler. Dask's configuration gives TLS files."""
    address = address if "://" in address else f"tcp://{address}"
    _require_private(address, "The scheduler")
    # Dask warns of large tasks, but unlike scattered data they outlive the workers that hold them.
    quiet = {"distributed.admin.large-graph-warning-threshold": "1 PB"}
    with dask.config.set(quiet), _connect(address) as client:
        token = executor.set(partial(_run, client))
        try:
            yield
        finally:
            executor.reset(token)


def _require_private(address: str, who: str) -> None:
    try:
        parts = urlsplit(address)
        is_plain = parts.port is not None and address == f"{parts.scheme}://{parts.netloc}"
    except ValueError:
        is_plain = False
    if not is_plain or "@" in address or parts.scheme not in ("tcp", "tls"):
        raise InputError(f"{who} is at '{address}'. Expected tls://HOST:PORT or tcp://HOST:PORT.")
    if parts.scheme != "tls" and not _is_loopback(parts.hostname or ""):
        raise InputError(
            f"{who} is at {address}, and real data would cross the network unencrypted. "
            "Use a tls:// cluster, or one started with --host 127.0.0.1."
        )


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


@contextmanager
def _connect(address: str) -> Iterator[Any]:
    security = Security(require_encryption=address.startswith("tls:"))
    if security.require_encryption and not (security.tls_ca_file and security.tls_client_cert):
        raise InputError(
            "A tls:// scheduler needs certificates. Set DASK_DISTRIBUTED__COMM__TLS__CA_FILE, "
            "DASK_DISTRIBUTED__COMM__TLS__CLIENT__CERT and "
            "DASK_DISTRIBUTED__COMM__TLS__CLIENT__KEY."
        )
    try:
        client = Client(address, security=security, set_as_default=False)
    except (OSError, ValueError) as cause:
        raise InputError(
            f"Cannot connect to the scheduler at {address}: {cause}. "
            "Check that it is running, and that the certificates are its own."
        ) from None
    with client:
        _require_a_worker(client)
        _require_private_cluster(client)
        theirs = client.run(version, _DISTRIBUTION, on_error="return")
        if any(found != version(_DISTRIBUTION) for found in theirs.values()):
            raise InputError(f"Every worker needs {_DISTRIBUTION} {version(_DISTRIBUTION)}.")
        yield client


def _require_private_cluster(client: Any) -> None:
    """A scheduler that is reached on loopback may still listen, or have workers, elsewhere."""
    cluster = client.scheduler_info(n_workers=-1)
    _require_private(cluster["address"], "The scheduler")
    for worker in cluster["workers"]:
        _require_private(worker, "A worker")


def _require_a_worker(client: Any) -> None:
    try:
        client.wait_for_workers(1, timeout=PATIENCE)
    except TimeoutError:
        raise InputError(f"The cluster has had no worker for {PATIENCE} seconds.") from None


def _run(
    client: Any, work: Callable[[Common, Item], Answer], common: Common, blocks: Sequence[Item]
) -> Iterator[Answer]:
    """The scheduler keeps `common` once, and gives a lost worker's blocks to another."""
    try:
        _require_private_cluster(client)
        held = client.submit(pickle.loads, pickle.dumps(common), pure=False)
        futures = [client.submit(_answer, work, held, pickle.dumps(b), pure=False) for b in blocks]
        for future in futures:
            yield _result(client, future)
    except (CancelledError, KilledWorker, OSError) as cause:
        raise InputError(
            f"The cluster failed with {type(cause).__name__}. Check its scheduler and its workers."
        ) from None


def _answer(work: Callable[[Common, Item], Answer], common: Common, block: bytes) -> Answer:
    """A block travels pickled, or Dask would look inside it for tasks."""
    return work(common, pickle.loads(block))


def _result(client: Any, future: Any) -> Any:
    while True:
        try:
            return future.result(timeout=1)
        except TimeoutError:
            if future.status == "error":
                raise
            _require_a_worker(client)
