"""Chat model back ends behind one small interface."""
