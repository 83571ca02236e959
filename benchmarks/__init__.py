"""jetloom beside its peers: `make bench`."""
