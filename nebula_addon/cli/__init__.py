def run_in_blender(arguments: list[str]) -> int:
    return 0
