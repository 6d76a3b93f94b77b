"""The connection pool of the example shop."""

import time
from dataclasses import dataclass

MAX_IDLE_SECONDS = 300


@dataclass
class Connection:
    last_used: float
    is_open: bool = True


class Pool:
    def __init__(self) -> None:
        self.connections: list[Connection] = []

    def evict_idle(self) -> None:
        deadline = time.monotonic() - MAX_IDLE_SECONDS
        self.connections = [item for item in self.connections if item.last_used > deadline]

    def close(self) -> None:
        for connection in self.connections:
            connection.is_open = False
