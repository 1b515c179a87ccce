"""Both programs of the bundle start here, and tell themselves apart by name."""

import multiprocessing
import os
import sys
from pathlib import Path

import platformdirs

multiprocessing.freeze_support()  # the readers of some files run in a process of their own

# PyInstaller gives matplotlib a new folder at each launch, and so it would list the computer's fonts each time.
home = os.environ.get("BETAHAT_HOME") or platformdirs.user_data_path("betahat", appauthor=False)
os.environ["MPLCONFIGDIR"] = str(Path(home, "matplotlib"))

if Path(sys.argv[0]).stem == "betahat-cli":
    from simcore.cli import main
else:
    from betahat.app import main

sys.exit(main())
