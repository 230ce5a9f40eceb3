#!/usr/bin/env python
from rmserver.cli import main

if __name__ == "__main__":
    main()
