"""The console entry point: settings for the whole process, which `toolcrib.cli.main` leaves alone."""

import atexit
import gc


def run() -> int:
    # Most objects live until the process exits, so only young ones are worth searching for cycles.
    gc.set_threshold(10_000, 1000, 100)
    atexit.register(gc.freeze)
    from toolcrib.cli import main

    return main()


if __name__ == "__main__":
    raise SystemExit(run())
