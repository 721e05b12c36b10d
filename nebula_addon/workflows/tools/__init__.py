"""Drawing, placing and dragging with the mouse."""
