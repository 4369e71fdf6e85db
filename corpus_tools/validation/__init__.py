"""How far labels can be trusted: agreement, the random sample that people label, and corrected rates."""
