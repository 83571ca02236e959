"""From ROOT files to trained, evaluated graph networks."""
