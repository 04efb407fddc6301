"""Which network addresses are on the public internet."""

from functools import lru_cache
from ipaddress import IPv4Address, IPv6Address, IPv6Network, ip_address

_NAT64 = IPv6Network("64:ff9b::/96")


@lru_cache(maxsize=1024)
def is_private(host: str) -> bool:
    """Whether a host is off the public internet, as far as can be told without resolving it."""
    address = _address(host)
    if address is None:
        return _is_localhost(host)
    site_local = isinstance(address, IPv6Address) and address.is_site_local
    return not address.is_global or address.is_multicast or address.is_reserved or site_local


def is_loopback(host: str) -> bool:
    address = _address(host)
    return _is_localhost(host) if address is None else address.is_loopback


def _is_localhost(name: str) -> bool:
    return name.rstrip(".").rpartition(".")[2] == "localhost"


def _address(host: str) -> IPv4Address | IPv6Address | None:
    try:
        address = ip_address(host)
    except ValueError:
        return None
    if isinstance(address, IPv4Address):
        return address
    # These IPv6 forms lead to the IPv4 address inside them.
    if address in _NAT64:
        return IPv4Address(address.packed[-4:])
    return address.ipv4_mapped or address.sixtofour or address
