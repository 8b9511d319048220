"""Which addresses a page may be fetched from. Pure functions: nothing here connects."""

from collections.abc import Collection
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

from citewell.domain.errors import UnreadableError

# IPv6 ranges whose last 32 bits are an IPv4 address that the network will deliver to.
_CARRY_IPV4 = (ip_network("::ffff:0:0/96"), ip_network("64:ff9b::/96"), ip_network("::/96"))


class RefusedAddressError(UnreadableError):
    """The URL leads somewhere that pages are not fetched from."""


def is_public(address: str) -> bool:
    ip = ip_address(address)
    if isinstance(ip, IPv6Address):
        if any(ip in network for network in _CARRY_IPV4):
            ip = IPv4Address(int(ip) & 0xFFFFFFFF)
        elif ip.sixtofour:
            ip = ip.sixtofour
        elif ip.is_site_local or ip.is_reserved:
            return False
    return ip.is_global and not ip.is_multicast


def check_address(host: str, port: int, address: str, allowed: Collection[str]) -> None:
    """Refuse `host`, which resolved to `address`, unless that is public or either is allowed."""
    names = {host.lower().rstrip("."), address}
    names |= {f"[{name}]" for name in names if ":" in name}
    names |= {f"{name}:{port}" for name in names}
    if not is_public(address) and names.isdisjoint(allowed):
        raise RefusedAddressError(
            f"{host} is a private address; add it to CITEWELL_ALLOW_HOSTS to read pages from it"
        )
