# Truth tagging: weight events by each jet's probability to be tagged, which a graph network learns from its neighbours.
# A value written {smoke: ..., small: ..., paper: ...} is chosen by --size; the default is small.
title: Tagging efficiencies from a graph network
source: M. Tanasini for ATLAS, "Using Graph Neural Networks to improve jet flavour-tagging and its modeling"

samples:  # for your own files, replace `simulate` and its lines by `files: ...`; for Delphes, add `detector: delphes`
  tagger_training:  # its own events, so that the efficiencies are learned where the tagger has not been trained
    simulate: &boosted_tops
      process: ttbar
      events: {smoke: 300, small: 8000, paper: 1000000}
      events_per_job: {smoke: 1000, small: 8000, paper: 20000}
      settings:  # without multiple interactions Pythia is five times as fast
        smoke: &quick ["PhaseSpace:pTHatMin = 350", "PartonLevel:MPI = off"]
        small: *quick
        paper: ["PhaseSpace:pTHatMin = 350"]
  low_pileup:
    simulate: {<<: *boosted_tops, events: &events {smoke: 300, small: 24000, paper: 5000000}, pileup: 20}
  high_pileup:
    simulate: {<<: *boosted_tops, events: *events, pileup: 60}
  toy:  # closed-form efficiencies
    generate: {toy: tagging, events: {smoke: 5000, small: 300000, paper: 2000000}}

graphs:  # variable-R track jets in R = 1.0 jets
  recipe: track_jets
  samples: [tagger_training, low_pileup, high_pileup]
  select: parent_pt > 250 and abs(parent_eta) < 2
  split: {validation: 0.1, test: 0.4}

classes:
  b: &b HadronConeExclTruthLabelID == 5
  c: &c HadronConeExclTruthLabelID == 4
  light: &light HadronConeExclTruthLabelID == 0
  tau: HadronConeExclTruthLabelID == 15  # tagged far more often than light jets, so not to be merged with them

tables:
  toy_jets: {samples: toy, select: pt > 20, classes: {b: *b, c: *c, light: *light}}

tagged_events:
  top_pairs:
    samples: [low_pileup, high_pileup]
    tagger: tagger  # for a score that your files store, write instead:  score: NAME
    working_points: [0.85, 0.77, 0.70, 0.60]  # five bins
  toy_events: {table: toy_jets, score: score, working_points: 0.6, cuts: 0}

training:
  epochs: {smoke: 2, small: 12, paper: 42}
  batch_size: {smoke: 100, small: 200, paper: 5000}
  learning_rate: {smoke: 2e-3, small: 2e-3, paper: 1e-3}
  threads: {smoke: 1, small: 1, paper: 8}

models:
  tagger: {architecture: dips, samples: tagger_training}
  map: {architecture: efficiency_map, table: top_pairs, allow_truth: node_flavour}
  gnn:
    architecture: efficiency_gnn
    table: top_pairs
    allow_truth:  # truth tagging is for simulation only
      [node_flavour, node_truth_hadron_pt, node_truth_hadron_eta, node_truth_hadron_phi, node_truth_hadron_mass]
    options: &size {width: {smoke: 16, small: 64, paper: 256}, blocks: {smoke: 1, small: 2, paper: 4}}
    seeds: &seeds {smoke: 1, small: 3, paper: 5}
  toy_map: {architecture: efficiency_map, table: toy_events, allow_truth: node_flavour, options: {pt_low: 20}}
  toy_gnn:
    architecture: efficiency_gnn
    table: toy_events
    inputs: [node_pt, node_eta, node_phi, node_flavour]
    allow_truth: node_flavour
    options: *size
    epochs: {smoke: 2, small: 3, paper: 42}
    seeds: *seeds

evaluations:
  top pairs: {table: top_pairs, analyses: [closure, tag_probabilities, tag_weights]}
  toy: {table: toy_events, analyses: [closure, tag_probabilities]}
  tagger: {samples: [low_pileup, high_pileup]}

claims:
  The network agrees with direct tagging better than the map does:
    {evaluation: top pairs, metric: closure_chi2, order: gnn < map,
     published: Shown in the large-R mass and in dR}
  At small dR above all:
    {evaluation: top pairs, metric: non_closure, bin: small dR, order: gnn < map, published: Shown in dR}
  The network closes within 10% there:
    {evaluation: top pairs, metric: closure_ratio, bin: small dR, order: 0.9 < gnn < 1.1}
  On the toy, the network is nearer to direct tagging than the map, at small dR:
    {evaluation: toy, metric: non_closure, bin: small dR, order: toy_gnn < toy_map}
  On the toy, the network recovers each flavour's true efficiency within 10%:
    {evaluation: toy, metric: efficiency_error, order: toy_gnn < 0.1}
