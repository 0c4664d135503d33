"""Records the real server's answers that unit tests compare with."""
