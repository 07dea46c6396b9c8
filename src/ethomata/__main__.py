import sys

from ethomata.cli.main import main

if __name__ == "__main__":
    sys.exit(main())
