"""`python -m rtslu` is the `rtslu` command."""

from rtslu.cli.main import main

if __name__ == "__main__":
    main()
