# ATLAS's GN1 against a DL1-style baseline, with its ablations, GN1 Lep, GN2 and DIPS.
# A value written {smoke: ..., small: ..., paper: ...} is chosen by --size; the default is small.
title: Flavour tagging with graph networks
source: M. Tanasini for ATLAS, "Using Graph Neural Networks to improve jet flavour-tagging and its modeling"

samples:  # for your own files, replace `simulate` and its lines by `files: ...`; for Delphes, add `detector: delphes`
  ttbar:
    simulate:
      process: ttbar
      events: {smoke: 700, small: 24000, paper: 6000000}
      events_per_job: &per_job {smoke: 1000, small: 6000, paper: 20000}
      # Without multiple interactions Pythia is five times as fast.
      settings: &settings {smoke: ["PartonLevel:MPI = off"], small: ["PartonLevel:MPI = off"], paper: []}
  zprime:
    simulate:
      process: zprime
      events: {smoke: 400, small: 12000, paper: 6000000}
      events_per_job: *per_job
      settings: *settings

graphs:
  recipe: flavour
  select: pt > 20 and abs(eta) < 2.5
  constituents: false
  compute: [secondary_vertices]  # for dl1
  reweight: [pt, abs(eta)]  # the mixture of both samples has one spectrum for all classes
  split:
    validation: {smoke: 0.2, small: 0.1, paper: 0.02}
    test: {smoke: 0.3, small: 0.35, paper: 0.1}

classes:
  b: HadronConeExclTruthLabelID == 5
  c: HadronConeExclTruthLabelID == 4
  light: HadronConeExclTruthLabelID == 0
  tau: HadronConeExclTruthLabelID == 15

variations:  # of the test jets, for the frozen models
  jet energy +5%: {jet_energy_scale: 1.05}
  tracks -5%: {track_efficiency: 0.95}
  impact parameters +20%: {impact_parameter_resolution: 1.2}
  softer shower:  # more radiation, so softer particles
    settings: TimeShower:alphaSvalue = 0.15
    events: {smoke: 200, small: 6000, paper: 600000}

training:  # for every model that does not set its own
  epochs: {smoke: 1, small: 5, paper: 100}
  batch_size: {smoke: 100, small: 200, paper: 4000}
  learning_rate: {smoke: 2e-3, small: 2e-3, paper: 1e-3}
  threads: {smoke: 1, small: 1, paper: 8}

models:
  dl1:  # the first model is the baseline
    architecture: dl1
    classes: &three [b, c, light]
    epochs: {smoke: 3, small: 15, paper: 100}
    seeds: &seeds {smoke: 1, small: 1, paper: 3}
  dips: {architecture: dips, classes: *three, epochs: {smoke: 2, small: 10, paper: 100}, seeds: *seeds}
  gn1: &gn1 {architecture: gn1, classes: *three, seeds: *seeds}
  gn1_lep: {<<: *gn1, extra_inputs: track_lepton_id}
  gn1_origin_only: {<<: *gn1, options: {vertex_weight: 0}}
  gn1_vertex_only: {<<: *gn1, options: {origin_weight: 0}}
  gn1_no_auxiliary: {<<: *gn1, options: {origin_weight: 0, vertex_weight: 0}}
  gn2:  # with all four classes
    architecture: gn2
    seeds: *seeds
    epochs: {smoke: 1, small: 5, paper: 40}
    learning_rate: {smoke: 2e-3, small: 2e-3, paper: 5e-4}
    options:  # only `paper` has GN2's full size
      width: {smoke: 32, small: 64, paper: 256}
      layers: {smoke: 1, small: 2, paper: 4}
      heads: {smoke: 2, small: 2, paper: 8}

evaluations:
  ttbar:
    samples: ttbar
    select: pt < 250
    fractions: &fractions {c: 0.05, tau: 0.01}  # a model without a tau class leaves that term out
    working_points: [0.60, 0.70, 0.77, 0.85]
    analyses:
      fraction_scan: {background: c, models: &main [dl1, dips, gn1, gn1_lep, gn2]}
      profiles: {models: *main, bins: {pt: [20, 30, 45, 70, 110, 250], abs(eta): [0, 0.5, 1, 1.5, 2, 2.5]}}
      origins: {models: [gn1, gn2]}
      vertices: {models: [gn1, gn2]}
      single_jets: {models: gn1}
  zprime:
    samples: zprime
    select: 250 < pt < 5000
    fractions: *fractions
    working_points: [0.30, 0.50, 0.70]
    analyses:
      profiles:
        models: *main
        working_point: 0.3
        bins: {pt: [250, 750, 1250, 1750, 2500, 5000], abs(eta): [0, 0.5, 1, 1.5, 2.5]}
  c-tagging:
    samples: ttbar
    select: pt < 250
    models: *main
    signal: c
    fractions: {b: 0.2, tau: 0.01}
    working_points: [0.20, 0.30, 0.40]

claims:
  GN1 rejects more light and c jets than the baseline, in top pairs:
    {evaluation: ttbar, metric: rejection, background: [light, c], working_point: 0.7, order: gn1 > dl1,
     published: 1.8 and 2.1 times DL1r}
  GN1 rejects more light and c jets than the baseline, at high pT:
    {evaluation: zprime, metric: rejection, background: [light, c], working_point: 0.3, order: gn1 > dl1,
     published: 6 and 2.8 times DL1r}
  Each auxiliary task helps:
    {evaluation: ttbar, metric: auc, background: [light, c], order: "gn1_origin_only, gn1_vertex_only > gn1_no_auxiliary",
     published: "Without either, GN1 is like DL1r"}
  Both auxiliary tasks together help most:
    {evaluation: ttbar, metric: auc, background: [light, c], order: "gn1 > gn1_origin_only, gn1_vertex_only",
     published: Both beat either}
  Lepton identity helps:
    {evaluation: ttbar, metric: rejection, background: [light, c], working_point: 0.7, order: gn1_lep > gn1,
     published: 40% and 25% more rejection}
