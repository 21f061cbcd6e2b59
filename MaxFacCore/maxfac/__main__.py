import sys

from maxfac.cli import main

sys.exit(main())
