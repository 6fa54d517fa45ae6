"""``python -m frazil``."""

from frazil._cli import main

if __name__ == "__main__":
    main()
