# The toy detector, in GeV, mm and tesla. Copy this file, change what you like, and name the copy as `detector`.
field: 2.0

track_efficiency: 0.92       # for a central hadron
hit_efficiency: 0.99
impact_parameter_scale: 1.0  # multiplies the d0 and z0 resolutions
tail_fraction: 0.03          # tracks measured worse than their errors say ...
tail_width: 3.5              # ... by this factor
fake_rate: 0.005
pileup: 40
beam_length: 40

em_resolution: [0.10, 0.01]  # stochastic and constant terms
hadron_resolution: [0.50, 0.03]
energy_scale: 1.0
particle_flow: false         # true: jets are made of tracks and neutral remainders, not of towers

jet_radius: 0.4
jet_min_pt: 15
