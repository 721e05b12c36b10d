"""What Nebula draws in the 3D view."""


def start() -> None:
    pass


def stop() -> None:
    pass
