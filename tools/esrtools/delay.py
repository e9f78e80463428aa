"""A link between two TAP devices that holds each frame back. Not every kernel has netem."""

import contextlib
import fcntl
import os
import select
import struct
import threading
import time
from collections import deque

TUNSETIFF = 0x400454CA
TAP_WITHOUT_HEADERS = 0x1002
LARGEST_FRAME = 65536


def open_tap(name: str) -> int:
    device = os.open("/dev/net/tun", os.O_RDWR)
    fcntl.ioctl(device, TUNSETIFF, struct.pack("16sH22x", name.encode(), TAP_WITHOUT_HEADERS))
    return device


def connect(one: str, other: str, seconds: float) -> None:
    """Makes both devices, which last as long as this process."""
    ends = open_tap(one), open_tap(other)
    threading.Thread(target=relay, args=(ends, seconds), daemon=True).start()


def relay(ends: tuple[int, int], seconds: float) -> None:
    held: deque[tuple[float, int, bytes]] = deque()
    while True:
        wait = max(0.0, held[0][0] - time.monotonic()) if held else None
        for end in select.select(ends, [], [], wait)[0]:
            target = ends[1 - ends.index(end)]
            held.append((time.monotonic() + seconds, target, os.read(end, LARGEST_FRAME)))
        while held and held[0][0] <= time.monotonic():
            _, target, frame = held.popleft()
            with contextlib.suppress(OSError):  # while that end is down
                os.write(target, frame)
