# Dark jets against QCD jets: graph networks and flat ones, supervised and trained on QCD alone.
# A value written {smoke: ..., small: ..., paper: ...} is chosen by --size; the default is small.
title: Dark jets, with and without supervision
source: I. Moreira, N. Castro and R. Pedro, ML4Jets 2024

samples:
  # QCD in slices of the hard scatter's pT, which the evaluation joins by their cross-sections.
  qcd_150:
    simulate: &qcd
      process: dijets
      detector: toy_flow
      events: {smoke: 40, small: 1500, paper: 100000}
      settings:
        - &tune Tune:pp = 21  # one tune for all samples, or a tagger would learn the tune
        # Without multiple interactions Pythia is five times as fast.
        - &mpi {smoke: "PartonLevel:MPI = off", small: "PartonLevel:MPI = off", paper: "PartonLevel:MPI = on"}
        - PhaseSpace:pTHatMin = 150
        - PhaseSpace:pTHatMax = 250
  qcd_250:
    simulate: {<<: *qcd, settings: [*tune, *mpi, PhaseSpace:pTHatMin = 250, PhaseSpace:pTHatMax = 350]}
  qcd_350:
    simulate: {<<: *qcd, settings: [*tune, *mpi, PhaseSpace:pTHatMin = 350, PhaseSpace:pTHatMax = 470]}
  qcd_470:
    simulate: &more_qcd
      <<: *qcd
      events: {smoke: 60, small: 3000, paper: 200000}
      settings: [*tune, *mpi, PhaseSpace:pTHatMin = 470, PhaseSpace:pTHatMax = 600]
  qcd_600:
    simulate: {<<: *more_qcd, settings: [*tune, *mpi, PhaseSpace:pTHatMin = 600, PhaseSpace:pTHatMax = 740]}
  qcd_740:
    simulate: {<<: *more_qcd, settings: [*tune, *mpi, PhaseSpace:pTHatMin = 740, PhaseSpace:pTHatMax = 900]}
  qcd_900:
    simulate: {<<: *more_qcd, settings: [*tune, *mpi, PhaseSpace:pTHatMin = 900]}

  # The HiddenValley lines restore the dark fragmentation of Pythia 8.312 and before, for which the models were
  # written: b = 0.8 / m^2 and sigma = 0.5 m for a dark quark of mass m. Remove them with Delphes, which has 8.312.
  dark_a:
    simulate: &dark
      process: dark_a
      detector: toy_flow
      events: {smoke: 100, small: 4000, paper: 200000}
      settings:
        - *tune
        - *mpi
        - &own HiddenValley:setabsigma = 2
        - &a HiddenValley:aLund = 0.3
        - &r HiddenValley:rFact = {1,1,1,1,1,1,1,1}
        - HiddenValley:bLund = 0.002
        - HiddenValley:sigmaLund = 10
  dark_c:
    simulate: {<<: *dark, process: dark_c}
  dark_d:
    simulate:
      <<: *dark
      process: dark_d
      settings: [*tune, *mpi, *own, *a, *r, HiddenValley:bLund = 0.2, HiddenValley:sigmaLund = 1]

graphs:
  recipe: large_r
  radius: 0.8
  # In a signal event, nearly all jets beyond the leading two are ordinary radiation.
  select: pt > 200 and abs(eta) < 2 and jet_index < 2
  parts: {order: part_energy, limit: 150}
  compute: [rest_frame, rank, substructure]
  features:
    constituents: count(part_pt > 0)
  split: {validation: 0.1, test: 0.3}
  reweight: pt

classes:
  A: {select: "true", samples: dark_a}
  C: {select: "true", samples: dark_c}
  D: {select: "true", samples: dark_d}
  QCD: {select: "true", samples: [qcd_150, qcd_250, qcd_350, qcd_470, qcd_600, qcd_740, qcd_900]}

training:  # for every model that does not set its own
  epochs: {smoke: 1, small: 6, paper: 40}
  batch_size: {smoke: 64, small: 64, paper: 1000}
  threads: {smoke: 1, small: 1, paper: 8}

models:
  count:  # the baseline
    architecture: stored
    inputs: constituents
    classes: &generic {dark: [A, C, D], QCD: QCD}

  # Supervised: for each signal, and for all three at once.
  gat_A: &gat
    architecture: gat
    classes: [A, QCD]
    learning_rate: {smoke: 5e-3, small: 5e-3, paper: 2e-3}
    options: &sizes
      embedding: [32, 32]
      heads: {smoke: 1, small: 1, paper: 4}
      head_width: 32
      pool: {smoke: 16, small: 64, paper: 128}
      dense: [64, 64]
  gat_C: {<<: *gat, classes: [C, QCD]}
  gat_D: {<<: *gat, classes: [D, QCD]}
  gat: {<<: *gat, classes: *generic}
  gcn: {<<: *gat, classes: *generic, options: {<<: *sizes, convolution: gcn}}
  mlp_A: &mlp
    architecture: mlp
    classes: [A, QCD]
    # The graph networks' inputs, side by side: 4 + 4 x 150 = 604 numbers.
    inputs: [pt, eta, phi, mass, part_rest_log_pt, part_rest_eta, part_rest_phi, part_rest_log_energy]
    batch_size: {smoke: 64, small: 128, paper: 1000}
    tune:
      smoke:
      small: &flat_search
        trials: {smoke: 1, small: 8, paper: 40}
        parallel: {smoke: 1, small: 2, paper: 8}
        startup: 4
        search:
          learning_rate: {low: 3e-4, high: 1e-2, log: true}
          weight_decay: {low: 1e-2, high: 10, log: true}
          options.hidden: [[16], [64, 64], [128, 64, 32]]
      paper: *flat_search
  mlp_C: {<<: *mlp, classes: [C, QCD]}
  mlp_D: {<<: *mlp, classes: [D, QCD]}
  part:  # only `paper` has the Particle Transformer's full size
    architecture: part
    epochs: {smoke: 1, small: 4, paper: 40}
    learning_rate: {smoke: 4e-3, small: 4e-3, paper: 1e-3}
    options:
      smoke: {embedding: [8], pair_embedding: [], heads: 1, layers: 1, class_layers: 1}
      small: {embedding: [32, 32], pair_embedding: [8], heads: 2, layers: 2, class_layers: 1, dropout: 0}
      paper: {}

  # Trained, stopped and chosen on QCD alone. A higher score is a stranger jet.
  autoencoder: &flat
    architecture: autoencoder
    classes: QCD
    epochs: &short {smoke: 1, small: 3, paper: 40}
    batch_size: {smoke: 64, small: 128, paper: 1000}
    seeds: {smoke: 1, small: 3, paper: 5}
  deep_svdd: {<<: *flat, architecture: deep_svdd}
  gat_autoencoder:
    architecture: gat_autoencoder
    classes: QCD
    epochs: *short
    seeds: &seeds {smoke: 1, small: 2, paper: 5}
    tune:
      smoke:
      small: &graph_search
        # `evaluate` shows every trial's AUC, as the model NAME_trials. The best is still that of the lowest QCD loss.
        evaluate: true
        sampler: random
        trials: {smoke: 2, small: 3, paper: 20}
        parallel: 20
        epochs: {smoke: 1, small: 2, paper: 10}
        search:
          learning_rate: {low: 1e-4, high: 2e-3, log: true}
          options.head_width: {low: 8, high: 32}
          options.embedding: [[], [32]]
      paper: *graph_search
  gat_svdd: {architecture: gat_svdd, classes: QCD, epochs: *short, seeds: *seeds, tune: *graph_search}
  gat_svdd_frozen:
    architecture: gat_svdd
    classes: QCD
    epochs: {smoke: 1, small: 2, paper: 20}
    options: {phases: [encoder, head]}
  dominant: &whole_graph
    architecture: dominant
    classes: QCD
    epochs: {smoke: 1, small: 2, paper: 40}
    learning_rate: 4e-3
    options: {width: {smoke: 8, small: 16, paper: 64}}
  anomaly_dae: {<<: *whole_graph, architecture: anomaly_dae}
  conad: {<<: *whole_graph, architecture: conad}

evaluations:
  smoke:  # only model A, since drawing takes most of a smoke run
    A: &supervised
      signal: A
      samples: [dark_a, qcd_150, qcd_250, qcd_350, qcd_470, qcd_600, qcd_740, qcd_900]
      models: [count, kinematics, mlp_A, gat_A, gat, gcn, part]
      fractions: {QCD: 1}
      match: pt  # QCD gets the signal's spectrum, so that pT alone tells nothing
      working_points: [0.3, 0.5, 0.8]
      bootstrap: {smoke: 20, small: 100, paper: 200}
      analyses:
        significance:
        permutation: {models: [gat_A, mlp_A]}
        node_limit:
    A unsupervised: &unsupervised
      <<: *supervised
      models:
        smoke: [count, autoencoder, deep_svdd, gat_autoencoder, gat_svdd, gat_svdd_trials, conad]
        small: &detectors
          [count, autoencoder, deep_svdd, gat_autoencoder, gat_autoencoder_trials, gat_svdd, gat_svdd_trials,
           gat_svdd_frozen, dominant, anomaly_dae, conad]
        paper: *detectors
      analyses:
        <<: &compared
          ranking:
            features:
              mass: mass
              girth: sum(part_pt * part_dr) / pt
              ptD: sqrt(sum(part_pt ** 2)) / sum(part_pt)
              C2: C2
              D2: D2
              Tau21: Tau21
              Tau32: Tau32_wta
          significance:
        reconstructions: {models: [autoencoder, gat_autoencoder, conad]}
  small: &evaluations
    A: *supervised
    C:
      <<: *supervised
      signal: C
      samples: &with_c [dark_c, qcd_150, qcd_250, qcd_350, qcd_470, qcd_600, qcd_740, qcd_900]
      models: [count, kinematics, mlp_C, gat_C, gat, gcn, part]
      analyses: significance
    D:
      <<: *supervised
      signal: D
      samples: &with_d [dark_d, qcd_150, qcd_250, qcd_350, qcd_470, qcd_600, qcd_740, qcd_900]
      models: [count, kinematics, mlp_D, gat_D, gat, gcn, part]
      analyses: significance
    A unsupervised: *unsupervised
    C unsupervised: {<<: *unsupervised, signal: C, samples: *with_c, analyses: *compared}
    D unsupervised: {<<: *unsupervised, signal: D, samples: *with_d, analyses: *compared}
  paper: *evaluations

claims:
  smoke: &on_a
    With supervision, the graph network beats the flat one on model A:
      {evaluation: A, metric: auc, order: gat_A > mlp_A, published: 0.996 against 0.93}
  small: &claims
    <<: *on_a
    With supervision, the graph network beats the flat one on model C:
      {evaluation: C, metric: auc, order: gat_C > mlp_C, published: 0.976 against 0.80}
    With supervision, the graph network beats the flat one on model D:
      {evaluation: D, metric: auc, order: gat_D > mlp_D, published: 0.946 against 0.77}
    Deep SVDD does better on the graph than on the flat vector:
      evaluation: &all [A unsupervised, C unsupervised, D unsupervised]
      metric: auc
      order: gat_svdd > deep_svdd
      published: 0.963 / 0.867 / 0.822 against 0.78 / 0.69 / 0.48, the best of about 20 trials, picked using signal
    The autoencoder does better on the graph than on the flat vector:
      evaluation: *all
      metric: auc
      order: gat_autoencoder > autoencoder
      published: 0.944 / 0.805 / 0.763 against 0.79 / 0.70 / 0.48, the best of about 20 trials, picked using signal
    With supervision, the graph network beats counting constituents:
      {evaluation: [A, C, D], metric: auc, order: gat > count, published: not among its claims}
    Without supervision, the graph networks beat counting constituents:
      {evaluation: *all, metric: auc, order: "gat_svdd, gat_autoencoder > count", published: not among its claims}
  paper: *claims
