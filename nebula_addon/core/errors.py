"""Errors and warnings as data, so that a panel can show each beside its setting."""

from dataclasses import dataclass, replace
from typing import Any

ITSELF = "self"  # as a setting: the cause is said of the owner, as in "is in Edit Mode"


@dataclass(frozen=True)
class Problem:
    """Something for the user to put right. As text it is one line."""

    owner: str  # the name of an object or a scene, if one is to blame
    cause: str  # it goes on from the setting's name, if there is one
    cure: str = ""
    setting: str = ""  # a path under the owner's `nebula`
    frame: int | None = None
    mentions: tuple[str, ...] = ()  # settings whose paths stand in the cause or the cure

    def __str__(self) -> str:
        if self.setting == ITSELF:
            return f'"{self.owner}" {self.text("")}'
        return (self.owner and f'"{self.owner}": ') + self.text(self.setting)

    def text(self, subject: str) -> str:
        """The message without its owner, and with another name for its setting."""
        when = "" if self.frame is None else f" at frame {self.frame}"
        return (subject and f"{subject} ") + self.cause + when + (self.cure and f"; {self.cure}")

    def sentence(self, subject: str = "") -> str:
        text = self.text(subject)
        return text[:1].upper() + text[1:]

    def renamed(self, old: str, new: str) -> "Problem":
        """For something that went by a temporary name, which the user has never seen."""
        owner = new if self.owner == old else self.owner
        return replace(self, owner=owner, cause=self.cause.replace(old, new))


class NebulaError(Exception):
    """Raised for anything that the user can put right."""

    def __init__(self, cause: str | Problem, cure: str = "") -> None:
        self.problem = cause if isinstance(cause, Problem) else Problem("", cause, cure)
        super().__init__(str(self.problem))


def object_error(owner: str, cause: str, cure: str = "") -> NebulaError:
    return NebulaError(Problem(owner, cause, cure))


def setting_error(owner: str, setting: str, cause: str, cure: str = "", **more: Any) -> NebulaError:
    return NebulaError(Problem(owner, cause, cure, setting, **more))


def first_few(names: list[str], most: int) -> str:
    """Join names for a message, with a count of those past the limit."""
    more = len(names) - most
    return ", ".join(names[:most]) + (f" and {more} more" if more > 0 else "")
