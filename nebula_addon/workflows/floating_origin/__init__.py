"""The floating origin, and planets of real size."""
