"""One architecture a file. `registry` names them without importing torch."""
