# jetloom's Delphes card: an ATLAS-like detector with measured impact parameters and particle flow.
# It writes Jet (anti-kT R = 0.4) and FatJet (R = 1.0), neither rescaled. GeV and mm, but metres for the geometry.
# `pileup: N` in a study sets the variable Pileup; the numbers are plausible, and fitted to nothing.

if {![info exists Pileup]} { set Pileup 0 }

if {$Pileup > 0} {
  set ExecutionPath {
    PileUpMerger Propagator Charged Tracking Measurement Calorimeter Subtractor Flow Jets FatJets TreeWriter
  }
  set Particles PileUpMerger/stableParticles
  set FlowTracks Subtractor/tracks
} else {
  set ExecutionPath {Propagator Charged Tracking Measurement Calorimeter Flow Jets FatJets TreeWriter}
  set Particles Delphes/stableParticles
  set FlowTracks Calorimeter/eflowTracks
}

module PileUpMerger PileUpMerger {
  set InputArray Delphes/stableParticles
  set ParticleOutputArray stableParticles
  set VertexOutputArray vertices
  set ZVertexSpread 0.2
  set TVertexSpread 8e-10
  set VertexDistributionFormula {exp(-0.5 * ((z / 0.040)^2 + (t / 1.8e-10)^2))}
}

module ParticlePropagator Propagator {
  set InputArray $::Particles
  set OutputArray stableParticles
  set Radius 1.15
  set HalfLength 3.5
  set Bz 2.0
}

# One efficiency for charged hadrons, electrons and muons, whose outputs are merged first.
module Merger Charged {
  add InputArray Propagator/chargedHadrons
  add InputArray Propagator/electrons
  add InputArray Propagator/muons
  set OutputArray tracks
}

module Efficiency Tracking {
  set InputArray Charged/tracks
  set OutputArray tracks
  set EfficiencyFormula {(pt > 0.4) * (abs(eta) < 2.5) * (0.94 - 0.02 * eta^2)}
}

# Not TrackCovariance, which in Delphes 3.5.1 loses the D0 of tracks born at x < 0 and y < 0.
module TrackSmearing Measurement {
  set InputArray Tracking/tracks
  set OutputArray tracks
  set ApplyToPileUp true
  set Bz 2.0
  set D0ResolutionFormula {sqrt(0.010^2 + (0.070 / pt)^2 * cosh(eta))}
  set DZResolutionFormula {sqrt(0.050^2 * cosh(eta) + (0.100 / pt)^2 * cosh(eta)^3)}
  set PResolutionFormula {sqrt(0.012^2 * cosh(eta) + (3.6e-4 * pt)^2)}
  set CtgThetaResolutionFormula {sqrt(0.0005^2 * cosh(eta)^2 + (0.0015 / pt)^2 * cosh(eta)^3)}
  set PhiResolutionFormula {sqrt(0.0001^2 + (0.0017 / pt)^2 * cosh(eta))}
}

module Calorimeter Calorimeter {
  set ParticleInputArray Propagator/stableParticles
  set TrackInputArray Measurement/tracks
  set TowerOutputArray towers
  set PhotonOutputArray photons
  set EFlowTrackOutputArray eflowTracks
  set EFlowPhotonOutputArray eflowPhotons
  set EFlowNeutralHadronOutputArray eflowNeutralHadrons

  set ECalEnergyMin 0.5
  set HCalEnergyMin 1.0
  set ECalEnergySignificanceMin 1.0
  set HCalEnergySignificanceMin 1.0
  set SmearTowerCenter true

  # Towers of 0.1 in eta and 2 pi / 64 in phi, up to |eta| = 4.5.
  set Azimuths {}
  for {set i 0} {$i <= 64} {incr i} { lappend Azimuths [expr {($i - 32) * acos(-1) / 32}] }
  for {set i 0} {$i <= 90} {incr i} { add EtaPhiBins [expr {($i - 45) / 10.0}] $Azimuths }

  # The fractions of a particle's energy left in the electromagnetic and the hadronic part; 0 is any other particle.
  add EnergyFraction 0 {0 1}
  foreach code {11 22 111} { add EnergyFraction $code {1 0} }
  foreach code {12 13 14 16 18 39 51 52 53 1000022 1000039} { add EnergyFraction $code {0 0} }

  set ECalResolutionFormula {sqrt(0.10^2 * energy + (0.01 * energy)^2)}
  set HCalResolutionFormula {sqrt(0.50^2 * energy + (0.03 * energy)^2)}
}

# Charged pile-up further than 0.1 mm from the hard scatter stays out of jets. It stays in Track.
module TrackPileUpSubtractor Subtractor {
  add InputArray Calorimeter/eflowTracks tracks
  set VertexInputArray PileUpMerger/vertices
  set ZVertexResolution {0.0001}
}

module Merger Flow {
  add InputArray $::FlowTracks
  add InputArray Calorimeter/eflowPhotons
  add InputArray Calorimeter/eflowNeutralHadrons
  set OutputArray objects
}

module FastJetFinder Jets {
  set InputArray Flow/objects
  set OutputArray jets
  set JetAlgorithm 6
  set ParameterR 0.4
  set JetPTMin 15.0
}

module FastJetFinder FatJets {
  set InputArray Flow/objects
  set OutputArray jets
  set JetAlgorithm 6
  set ParameterR 1.0
  set JetPTMin 150.0
}

module TreeWriter TreeWriter {
  add Branch Delphes/allParticles Particle GenParticle
  add Branch Measurement/tracks Track Track
  add Branch $::FlowTracks EFlowTrack Track
  add Branch Calorimeter/eflowPhotons EFlowPhoton Tower
  add Branch Calorimeter/eflowNeutralHadrons EFlowNeutralHadron Tower
  add Branch Jets/jets Jet Jet
  add Branch FatJets/jets FatJet Jet
  if {$::Pileup > 0} { add Branch PileUpMerger/vertices GenVertex Vertex }
}
