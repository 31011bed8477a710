import time
from secrets import token_hex


def new_idempotency_key() -> str:
    """Make up a key. It is a version 7 UUID, which the server stores at the least cost, since it begins with the time."""
    now, random = f"{time.time_ns() // 1_000_000:012x}", token_hex(9)
    return f"{now[:8]}-{now[8:]}-7{random[:3]}-8{random[3:6]}-{random[6:]}"
