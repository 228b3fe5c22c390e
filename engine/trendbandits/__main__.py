"""`python -m trendbandits`."""

from trendbandits.cli import main

if __name__ == "__main__":
    main()
