"""ATLAS's flavour-tagging HDF5 files, which Salt trains on: padded tracks, in MeV and mm."""

from typing import Any

from jetloom.readers.columns import ATLAS_HITS, others, present
from jetloom.readers.ntuple import Ntuple
from jetloom.readers.records import Reading
from jetloom.readers.stores import Store

# Where two names give one column, the later one wins if both are stored.
_JET = (
    {"pt": "pt_btagJes", "eta": "eta_btagJes", "phi": "phi_btagJes"},
    {name: name for name in ("pt", "eta", "phi", "mass")}
    | {"weight": "mcEventWeight", "event_number": "eventNumber", "is_prompt_lepton": "n_truth_promptLepton"},
)
_TRACK = (
    {"d0_significance": "IP3D_signed_d0_significance", "z0_significance": "IP3D_signed_z0_significance"}
    | {"origin": "truthOriginLabel", "vertex": "truthVertexIndex"},
    {"d0_significance": "lifetimeSignedD0Significance", "z0_significance": "lifetimeSignedZ0SinThetaSignificance"}
    | {"origin": "ftagTruthOriginLabel", "vertex": "ftagTruthVertexIndex", "lepton_id": "leptonID"}
    | {name: name for name in ("valid", "pt", "eta", "deta", "dphi", "d0")}
    | {"z0_sin_theta": "z0SinTheta", "qoverp": "qOverP", "d0_error": "d0Uncertainty"}
    | {"z0_sin_theta_error": "z0SinThetaUncertainty", "phi_error": "phiUncertainty"}
    | {"theta_error": "thetaUncertainty", "qoverp_error": "qOverPUncertainty"}
    | ATLAS_HITS,
)


class FlavourTagging(Ntuple):
    format = "atlas_hdf5"

    @classmethod
    def recognises(cls, store: Store, reading: Reading) -> bool:
        return any(store.depths.get(f"jets.{names['pt']}") == 0 for names in _JET)

    def mapping_of(self, store: Store) -> dict[str, Any]:
        columns = {name: branch for names in _JET for name, branch in present(store, "jets.", names).items()}
        columns |= others(store, "jets.", 0, columns.values())
        groups = sorted({name.partition(".")[0] for name in store.depths if name.startswith("tracks")}, key=len)
        for names in _TRACK if groups else ():
            columns |= {f"track_{name}": branch for name, branch in present(store, f"{groups[0]}.", names).items()}
        return {"columns": columns, "energy": "MeV", "length": "mm", "d0_sign": "atlas"}
