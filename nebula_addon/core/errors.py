"""The one error that Nebula raises for anything the user can put right."""


class NebulaError(Exception):
    """Its message names the object, the setting and the cure, in one line."""


def setting_error(owner: str, setting: str, problem: str) -> NebulaError:
    return NebulaError(f'"{owner}": {setting} {problem}')
