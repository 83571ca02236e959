# A b-tagger from nothing: simulate top pairs, label their jets, train, and compare with a baseline.
# A value written {smoke: ..., small: ..., paper: ...} is chosen by --size; the default is small.
title: b-tagging in top-pair events

samples:
  ttbar:
    # For your own Delphes files, replace `simulate` and its lines by:  files: data/ttbar_*.root
    simulate:
      process: ttbar
      events: {smoke: 600, small: 16000, paper: 2000000}
      events_per_job: {smoke: 300, small: 4000, paper: 20000}
      # Without multiple interactions Pythia is five times as fast.
      settings: {smoke: ["PartonLevel:MPI = off"], small: ["PartonLevel:MPI = off"], paper: []}

graphs:
  recipe: flavour
  select: pt > 20 and abs(eta) < 2.5

classes:
  b: HadronConeExclTruthLabelID == 5
  c: HadronConeExclTruthLabelID == 4
  light: HadronConeExclTruthLabelID == 0

training:  # for every model that does not set its own
  epochs: {smoke: 2, small: 4, paper: 40}
  batch_size: {smoke: 100, small: 200, paper: 4000}
  threads: {smoke: 1, small: 1, paper: 8}

models:
  ip3d:  # the first model is the baseline
    architecture: ip_likelihood
  dips:
    architecture: dips
    epochs: {smoke: 2, small: 8, paper: 40}
    learning_rate: 2e-3
  gn1:
    architecture: gn1
    learning_rate: 2e-3
  gn2:
    architecture: gn2
    learning_rate: {smoke: 2e-3, small: 2e-3, paper: 5e-4}
    options:  # only `paper` has GN2's full size
      width: {smoke: 32, small: 64, paper: 256}
      layers: {smoke: 1, small: 2, paper: 4}
      heads: {smoke: 2, small: 2, paper: 8}

evaluations:
  ttbar:
    signal: b
    fractions: {c: 0.05}  # D_b = ln[p_b / (0.05 p_c + 0.95 p_light)]
    working_points: [0.60, 0.70, 0.77, 0.85]
