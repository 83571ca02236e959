"""Where the chunks of a skim or a cache are worked on. It is in no fingerprint, since it changes no result."""

from typing import Any, Literal, Self

from pydantic import Field, PositiveFloat, model_validator

from jetloom.study.base import Section


class Dask(Section):
    cluster: Literal["local", "slurm", "htcondor"] | None = Field(default=None, description="Started by each job.")
    address: str | None = Field(default=None, description="Of a scheduler that runs already, instead of `cluster`.")
    workers: int | None = Field(default=None, ge=1, le=10_000, description="For `local`, by default the job's cores.")
    options: dict[str, Any] = Field(
        default={}, description="For Dask's LocalCluster, SLURMCluster or HTCondorCluster, such as `queue`."
    )
    patience: PositiveFloat = Field(default=60, description="Minutes without any worker, after which the job fails.")

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if (self.cluster is None) == (self.address is None):
            raise ValueError("Give either `cluster` or `address`.")
        if self.address and (self.workers or self.options):
            raise ValueError("A scheduler at an `address` has its own workers. Remove `workers` and `options`.")
        if self.cluster in ("slurm", "htcondor") and not self.workers:
            raise ValueError("Give the number of `workers` to submit.")
        return self
