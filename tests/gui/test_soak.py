import os
import subprocess
import sys
from pathlib import Path


def test_a_short_soak_finds_no_problem():
    """In a process of its own, so that a crash is a failure and not the end of the tests."""
    done = subprocess.run(
        [sys.executable, Path(__file__).parents[1] / "soak.py", "500", "1"],
        capture_output=True,
        text=True,
        env=os.environ,
    )
    assert "500 actions, 0 problems" in done.stdout, done.stdout + done.stderr
