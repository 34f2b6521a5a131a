import sys

from tgx.cli import main

sys.exit(main())
