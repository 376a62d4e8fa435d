"""The one exception that a benchmark expects, and how a program ends on it."""

import signal
import sys
from collections.abc import Callable


class BenchError(Exception):
    """A case has failed, or an option is wrong. The message is meant for the user."""


def exit_with(main: Callable[[], None]) -> None:
    try:
        main()
    except BenchError as error:
        sys.exit(f"error: {error}")
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
