"""Keep links from strangers away from the user's own machine and network."""

import socket
from collections.abc import Callable
from ipaddress import IPv4Address, IPv6Address, IPv6Network, ip_address

from urllib3.util import Url, parse_url

from search_or_label.web.outcomes import LinkError, Outcome

AddressRule = Callable[[str], bool]

_NAT64 = IPv6Network("64:ff9b::/96")


def is_public(address: str) -> bool:
    """Whether an IP address is an ordinary host on the internet."""
    ip = ip_address(address)
    if isinstance(ip, IPv6Address):
        # An IPv6 address can wrap an IPv4 one, which is then where the packets end up.
        wrapped = IPv4Address(ip.packed[-4:]) if ip in _NAT64 else ip.ipv4_mapped or ip.sixtofour
        if wrapped is not None:
            ip = wrapped
        elif ip.is_site_local:
            return False
    return ip.is_global and not ip.is_multicast and not ip.is_reserved


def any_address(address: str) -> bool:
    """The rule for hosts that the user named or allowed."""
    return True


def parse_link(url: str) -> Url:
    """Split a link into its parts, refusing all but http and https."""
    try:
        parts = parse_url(url)
    except ValueError:
        raise LinkError(Outcome.BAD_LINK, "malformed") from None
    if parts.scheme not in {"http", "https"} or not parts.host:
        raise LinkError(Outcome.BAD_LINK, "not http or https" if url else "no link given")
    return parts


def permitted_addresses(host: str, permitted: AddressRule) -> list[str]:
    """Resolve a host and return the addresses that the rule permits, of which there must be one.

    The caller connects to these very addresses. Resolving the name again would let a hostile
    name server answer differently the second time.
    """
    found = socket.getaddrinfo(host.strip("[]"), None, type=socket.SOCK_STREAM)
    addresses = [str(address[0]) for *_, address in found if permitted(str(address[0]))]
    if not addresses:
        raise LinkError(Outcome.PRIVATE, "refused without `allow_private: true`")
    return addresses
