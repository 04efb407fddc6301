"""Which links and controls may be followed: none that deletes, buys or logs out. No I/O."""
