import sys

from betahat.app import main

sys.exit(main())
