// Makes ntuple_mev.root, an ATLAS-like ntuple of random numbers:
//   root -b -q -e 'gInterpreter->GenerateDictionary("vector<vector<float> >", "vector")' make_ntuple.C
// uproot cannot write vector<vector<float>>.
#include <vector>

void make_ntuple() {
  TFile file("ntuple_mev.root", "RECREATE");
  TTree tree("jets", "");
  Long64_t event;
  std::vector<float> pt, eta, phi, mass;
  std::vector<int> higgs, bottom;
  std::vector<std::vector<float>> d0, d0_error, z0, qoverp;
  tree.Branch("eventNumber", &event);
  tree.Branch("fatjet_pt", &pt);
  tree.Branch("fatjet_eta", &eta);
  tree.Branch("fatjet_phi", &phi);
  tree.Branch("fatjet_m", &mass);
  tree.Branch("fatjet_GhostHBosonsCount", &higgs);
  tree.Branch("fatjet_GhostBHadronsFinalCount", &bottom);
  tree.Branch("trk_btagIp_d0", &d0);
  tree.Branch("trk_btagIp_d0Uncertainty", &d0_error);
  tree.Branch("trk_btagIp_z0SinTheta", &z0);
  tree.Branch("trk_qOverP", &qoverp);
  TRandom3 random(1);
  for (event = 0; event < 300; ++event) {
    for (auto* column : {&pt, &eta, &phi, &mass}) column->clear();
    for (auto* column : {&d0, &d0_error, &z0, &qoverp}) column->clear();
    higgs.clear();
    bottom.clear();
    for (int jet = random.Integer(4); jet > 0; --jet) {
      pt.push_back(random.Uniform(5e5, 9e5));
      eta.push_back(random.Uniform(-2, 2));
      phi.push_back(random.Uniform(-3, 3));
      mass.push_back(random.Uniform(5e4, 2e5));
      higgs.push_back(random.Integer(2));
      bottom.push_back(higgs.back() || random.Rndm() < 0.2 ? 2 : 0);
      for (auto* column : {&d0, &d0_error, &z0, &qoverp}) column->emplace_back();
      for (int track = random.Integer(10); track > 0; --track) {
        d0.back().push_back(random.Gaus(0, bottom.back() ? 0.3 : 0.02));
        d0_error.back().push_back(0.02);
        z0.back().push_back(random.Gaus(0, 0.1));
        qoverp.back().push_back(random.Gaus(0, 1e-4));
      }
    }
    tree.Fill();
  }
  tree.Write();
}
