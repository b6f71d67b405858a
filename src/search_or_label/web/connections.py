"""A requests adapter whose sockets obey an address rule and a total deadline.

A requests timeout starts afresh with every byte, so a host that drips its headers or its body
could hold a download for ever. Here the timeout is spent once.
"""

import http.client
import io
import socket
import time
from functools import partial
from typing import Any

from requests.adapters import HTTPAdapter
from urllib3 import HTTPConnectionPool, HTTPSConnectionPool, PoolManager, ProxyManager
from urllib3.connection import HTTPConnection, HTTPSConnection

from search_or_label.web.guard import AddressRule, any_address, permitted_addresses

_OPEN_HOSTS = 32


class _DeadlineReader(io.RawIOBase):
    """A socket's stream, on which all reads together must end within the socket's timeout."""

    def __init__(self, stream: io.RawIOBase, sock: socket.socket) -> None:
        self._stream = stream
        self._sock = sock
        self._deadline = time.monotonic() + (sock.gettimeout() or 0)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int | None:
        left = self._deadline - time.monotonic()
        if left <= 0:
            raise TimeoutError
        self._sock.settimeout(left)
        return self._stream.readinto(buffer)

    def close(self) -> None:
        self._stream.close()
        super().close()


class _Response(http.client.HTTPResponse):
    def __init__(self, sock: socket.socket, *args: Any, **kwargs: Any) -> None:
        super().__init__(sock, *args, **kwargs)
        stream: Any = self.fp.detach()
        self.fp = io.BufferedReader(_DeadlineReader(stream, sock), 1 << 16)


class _Connection(HTTPConnection):
    response_class = _Response

    def __init__(self, *args: Any, permitted: AddressRule, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._permitted = permitted

    def _new_conn(self) -> socket.socket:
        *first, last = permitted_addresses(self.host, self._permitted)
        timeout: Any = self.timeout
        share = timeout / (len(first) + 1)
        for address in first:
            try:
                return self._connect_to(address, share)
            except OSError:
                continue
        return self._connect_to(last, share)

    def _connect_to(self, address: str, timeout: float) -> socket.socket:
        sock = socket.create_connection((address, self.port), timeout)
        sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        return sock


class _SecureConnection(_Connection, HTTPSConnection):
    pass


class _Pool(HTTPConnectionPool):
    ConnectionCls = _Connection


class _SecurePool(HTTPSConnectionPool):
    ConnectionCls = _SecureConnection


def _use_guarded_pools(manager: PoolManager, permitted: AddressRule) -> None:
    pools: dict[str, Any] = {
        "http": partial(_Pool, permitted=permitted),
        "https": partial(_SecurePool, permitted=permitted),
    }
    manager.pool_classes_by_scheme = pools


class GuardedAdapter(HTTPAdapter):
    """Connects only to permitted addresses, or to the user's own proxy."""

    def __init__(self, permitted: AddressRule, connections_per_host: int) -> None:
        super().__init__(pool_connections=_OPEN_HOSTS, pool_maxsize=connections_per_host)
        _use_guarded_pools(self.poolmanager, permitted)

    def proxy_manager_for(self, proxy: str, **proxy_kwargs: Any) -> Any:
        manager = super().proxy_manager_for(proxy, **proxy_kwargs)
        if isinstance(manager, ProxyManager):
            _use_guarded_pools(manager, any_address)
        return manager
