"""The words for what was decided, and the exit codes that carry them."""

from collections.abc import Iterable
from enum import IntEnum, StrEnum


class ExitCode(IntEnum):
    CLEARED = 0
    FAILED = 1
    BAD_INPUT = 2
    INCONCLUSIVE = 3
    UNTRUSTED = 4
    AWAITING_APPROVAL = 5
    BUG = 70


class Group(StrEnum):
    PRIVACY = "privacy"
    FIDELITY = "fidelity"
    UTILITY = "utility"
    STRUCTURE = "structure"


class Outcome(StrEnum):
    """What became of one rule, gravest first."""

    FAIL = "fail"
    INCONCLUSIVE = "inconclusive"
    WAIVED = "waived"
    WARN = "warn"
    PASS = "pass"
    NOT_APPLICABLE = "not-applicable"

    @property
    def rank(self) -> int:
        return list(Outcome).index(self)


class Verdict(StrEnum):
    FAIL = "fail"
    INCONCLUSIVE = "inconclusive"
    PASS = "pass"

    @classmethod
    def of(cls, outcomes: Iterable[Outcome]) -> "Verdict":
        """The gravest outcome decides. Where no rule applied, nothing has been shown."""
        seen = set(outcomes) - {Outcome.NOT_APPLICABLE}
        if Outcome.FAIL in seen:
            return cls.FAIL
        return cls.INCONCLUSIVE if Outcome.INCONCLUSIVE in seen or not seen else cls.PASS

    def exit_code(self) -> ExitCode:
        if self is Verdict.PASS:
            return ExitCode.CLEARED
        return ExitCode.FAILED if self is Verdict.FAIL else ExitCode.INCONCLUSIVE
