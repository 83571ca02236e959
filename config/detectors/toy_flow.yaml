# The toy detector with particle flow, for studies of jets' constituents. Its other settings are those of toy.yaml.
particle_flow: true
pileup: 0  # particle flow leaves out pile-up tracks, so simulating them would only take time
