"""`python -m rocsweep`."""

from rocsweep.cli.main import main

if __name__ == "__main__":
    main()
