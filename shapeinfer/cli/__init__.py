"""The command line."""

import gc
import sys


def main() -> None:
    """The `shapeinfer` command. It shows a traceback only in Python's development mode."""
    gc.freeze()  # what has been imported stays to the end, so the collector need not search it again and again
    try:
        _run()
    except KeyboardInterrupt:
        sys.exit(130)
    finally:
        gc.freeze()  # or Python would search all objects for garbage on its way out


def _run() -> None:
    # Imported here, so that Ctrl-C is quiet while they load.
    from shapeinfer.cli.app import app
    from shapeinfer.cli.exit_status import WRONG_CALL
    from shapeinfer.cli.terminal import complain, prepare_streams

    prepare_streams()
    try:
        app(prog_name="shapeinfer")
    except Exception as error:
        if sys.flags.dev_mode:
            raise
        complain(f"unexpected {error!r}; set PYTHONDEVMODE=1 to see where it happened")
        sys.exit(WRONG_CALL)
