"""Work is bounded in steps, never in seconds, so that an answer does not depend on the machine."""


class Undecided(Exception):
    """A comparison or validation could not be finished. The message tells the user why."""


class CaseUndecided(Undecided):
    """One case of a search could not be decided. Another case may still give the answer."""


class Budget:
    """A number of steps, each a microsecond or two of work."""

    def __init__(self, steps: int) -> None:
        self.left = steps

    def spend(self, steps: int = 1) -> None:
        self.left -= steps
        if self.left < 0:
            raise Undecided("there are too many cases to check")
