"""One record for each kind of processor. Passes and targets ask it, and hold no such numbers."""
