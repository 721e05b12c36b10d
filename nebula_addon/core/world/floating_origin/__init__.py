"""The floating origin, and fine ground on a planet of real size."""
