"""Prints the benchmark table: python tests/benchmarks [PART]..."""

import platform
import sys

import engine
import screen

from simcore.engine.runs import default_workers

PARTS = {"fits": engine.fits, "frames": screen.frames}

print(f"{platform.platform()}, {default_workers()} cores, Python {platform.python_version()}\n")
print(f"{'Work':58}{'Measured':56}Aim")
for name in sys.argv[1:] or PARTS:
    for work, measured, aim in PARTS[name]():
        print(f"{work:58}{measured:56}{aim}", flush=True)
