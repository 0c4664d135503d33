"""How a release binary is linked."""
