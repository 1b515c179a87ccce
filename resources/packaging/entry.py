"""Both programs of the bundle start here, and tell themselves apart by name."""

import multiprocessing
import sys
from pathlib import Path

multiprocessing.freeze_support()  # the readers of some files run in a process of their own

if Path(sys.argv[0]).stem == "betahat-cli":
    from simcore.cli import main
else:
    from betahat.app import main

sys.exit(main())
