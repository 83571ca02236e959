"""Pure array functions, in GeV and mm: no files and no torch."""
