"""The log of unexpected errors."""

import logging
from contextlib import suppress
from logging.handlers import RotatingFileHandler
from pathlib import Path

from betahat.system.paths import home

log = logging.getLogger("betahat")


def log_error(error: BaseException) -> Path | None:
    """Returns the log file, or None if it cannot be written."""
    log.error("Unexpected error", exc_info=error)
    with suppress(OSError):
        home().mkdir(parents=True, exist_ok=True)
        handler = RotatingFileHandler(home() / "betahat.log", maxBytes=1_000_000, backupCount=1, encoding="utf-8")
        handler.setFormatter(logging.Formatter("%(asctime)s %(message)s"))
        handler.handle(
            logging.makeLogRecord({"msg": "Unexpected error", "exc_info": (type(error), error, error.__traceback__)})
        )
        handler.close()
        return home() / "betahat.log"
    return None
