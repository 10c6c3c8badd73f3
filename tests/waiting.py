import time


def wait_until(condition, seconds=300):
    """Return the condition's first true value. The limit only keeps a failure from hanging."""
    end = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < end, "It never happened."
        time.sleep(0.002)
    return value
