"""`python -m shapeinfer` is the `shapeinfer` command."""

from shapeinfer.cli import main

if __name__ == "__main__":
    main()
