"""Refuses every look-up and connection except loopback and the model download."""

import ipaddress
import socket

MODEL_HUB = ("huggingface.co", "hf.co")


class BlockedConnectionError(OSError):
    pass


def is_loopback(host):
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def is_model_hub(host):
    return any(host == hub or host.endswith(f".{hub}") for hub in MODEL_HUB)


def install():
    resolve, connect = socket.getaddrinfo, socket.socket.connect
    hub_addresses = set()

    def guarded_resolve(host, *args, **kwargs):
        name = host.decode() if isinstance(host, bytes) else host
        if name is not None and not (is_loopback(name) or is_model_hub(name)):
            raise BlockedConnectionError(f"tests may not look up {name}")
        found = resolve(host, *args, **kwargs)
        if name and is_model_hub(name):
            hub_addresses.update(entry[4][0] for entry in found)
        return found

    def guarded_connect(self, address):
        on_network = self.family in (socket.AF_INET, socket.AF_INET6)
        if on_network and not (is_loopback(address[0]) or address[0] in hub_addresses):
            raise BlockedConnectionError(f"tests may not connect to {address[0]}")
        return connect(self, address)

    socket.getaddrinfo = guarded_resolve
    socket.socket.connect = guarded_connect
