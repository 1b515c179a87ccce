"""Keeps the display from sleeping."""

import threading


def _hold(released: threading.Event) -> None:
    from wakepy import keep

    with keep.presenting(on_fail="pass"):  # a desktop that offers no way must not stop a lecture
        released.wait()


class Awake:
    """It asks from a thread of its own, since a desktop can be slow to answer."""

    def __init__(self) -> None:
        self._released = threading.Event()

    def hold(self) -> None:
        self.release()
        self._released = threading.Event()
        threading.Thread(target=_hold, args=[self._released], name="betahat-awake", daemon=True).start()

    def release(self) -> None:
        self._released.set()
