"""`python -m rootn` is the `rootn` command."""

import sys

from rootn.cli.main import main

if __name__ == "__main__":
    sys.exit(main())
