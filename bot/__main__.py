"""Entry point of `python -m bot`, which is equivalent to the `jubyo` command."""

from bot.cli import main

if __name__ == "__main__":
    main()
