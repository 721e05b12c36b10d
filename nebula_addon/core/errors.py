"""The one error that Nebula raises for anything the user can put right."""


class NebulaError(Exception):
    """Its message names the object, the setting and the cure, in one line."""


def setting_error(owner: str, setting: str, problem: str) -> NebulaError:
    return NebulaError(f'"{owner}": {setting} {problem}')


def first_few(names: list[str], most: int) -> str:
    """For a message, with a count of the others."""
    more = len(names) - most
    return ", ".join(names[:most]) + (f" and {more} more" if more > 0 else "")
