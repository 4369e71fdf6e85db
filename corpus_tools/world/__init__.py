"""What the players did and saw, joined to what they said."""
