"""Both programs of the bundle start here, and tell themselves apart by name."""

import sys
from pathlib import Path

if Path(sys.argv[0]).stem == "betahat-cli":
    from simcore.cli import main
else:
    from betahat.app import main

sys.exit(main())
