"""A convolutional network on a jet's image, which it bins from the constituents."""

from collections.abc import Callable, Sequence

import torch
from torch import Tensor, nn

from jetloom.nn import Batch, Network, Outputs
from jetloom.nn.dense import dense_head
from jetloom.nn.norm import BatchNorm, Masked
from jetloom.nn.segments import segment_sum

# What a pixel holds, from the sums [J, pixels] in GeV. `log_log` is ln(1 + max(0, ln(sum in MeV))).
_SCALINGS: dict[str, Callable[[Tensor], Tensor]] = {
    "linear": lambda sums: sums,
    "fraction": lambda sums: sums / sums.sum(dim=1, keepdim=True).clamp(min=1e-12),
    "log": lambda sums: sums.clamp(min=0).log1p(),
    "log_log": lambda sums: (1000 * sums).clamp(min=1).log().log1p(),
}


class ImageBlock(nn.Module):
    """A convolution that keeps the image's size, BatchNorm over the real jets' pixels, max pooling and a ReLU."""

    def __init__(self, inputs: int, kernel: int, channels: int, batch_norm: bool, pooling: int) -> None:
        super().__init__()
        self.padding = ((kernel - 1) // 2, kernel // 2) * 2  # torch's own "same" warns of even kernels
        self.convolution = nn.Conv2d(inputs, channels, kernel, bias=not batch_norm)
        self.norm = BatchNorm(channels) if batch_norm else None
        self.pool = nn.MaxPool2d(pooling) if pooling > 1 else nn.Identity()

    def forward(self, images: Tensor, jet_mask: Tensor) -> Tensor:
        # With the channels last, the rows that BatchNorm takes are a view.
        padded = nn.functional.pad(images, self.padding)
        weight = self.convolution.weight.to(memory_format=torch.channels_last)
        images = nn.functional.conv2d(padded, weight, self.convolution.bias)
        if self.norm is not None:
            by_pixel = images.permute(0, 2, 3, 1)
            real = jet_mask[:, None, None].expand(by_pixel.shape[:3]).flatten()
            images = self.norm(by_pixel.flatten(0, 2), real).reshape(by_pixel.shape).permute(0, 3, 1, 2)
        pooled: Tensor = self.pool(images)
        return pooled.relu()


class CNN(Network):
    """The geometry is each node's x, its y and the value that it deposits. The image covers +-`half_width` in both.

    Each of `convolutions` is [kernel size, channels]. A node input is one more channel: its mean in each pixel,
    weighted by the value. Jet inputs join the flattened image. The default sizes are for top tagging.
    """

    def __init__(
        self,
        node_features: int,
        jet_features: int,
        classes: int,
        pixels: int = 37,
        half_width: float = 1.5,
        scaling: str = "log",
        convolutions: Sequence[Sequence[int]] = ((4, 8),),
        batch_norm: bool = True,
        pooling: int = 2,
        dense: Sequence[int] = (16,),
        dropout: float = 0.25,
    ) -> None:
        super().__init__()
        if scaling not in _SCALINGS:
            raise ValueError(f"scaling ({scaling}) must be one of {', '.join(_SCALINGS)}")
        if half_width <= 0 or pooling < 1 or (side := pixels // pooling ** len(convolutions)) < 1:
            raise ValueError("half_width must be positive, and pooling (1 for none) must leave at least one pixel")
        self.pixels, self.half_width, self.scaling = pixels, half_width, scaling
        inputs = [1 + node_features, *(channels for _, channels in convolutions)]
        self.blocks = nn.ModuleList(
            ImageBlock(before, kernel, channels, batch_norm, pooling)
            for before, (kernel, channels) in zip(inputs, convolutions, strict=False)
        )
        self.head = Masked(*dense_head(inputs[-1] * side**2 + jet_features, dense, classes, dropout))
        if batch_norm and dense:
            # Empty pixels give thousands of inputs that all jets share, and one step on those can kill a unit for good.
            self.head.insert(1, BatchNorm(dense[0]))

    def image(self, batch: Batch) -> Tensor:
        """[J, channels, x, y]."""
        x, y, value = batch.geometry.unbind(dim=1)
        size, area = self.pixels, self.pixels**2
        x, y = (((axis + self.half_width) * (size / (2 * self.half_width))).floor() for axis in (x, y))
        inside = (x >= 0) & (x < size) & (y >= 0) & (y < size)
        pixel = batch.jet_of_node * area + torch.where(inside, x * size + y, 0).long()
        deposits = (value * inside)[:, None] * nn.functional.pad(batch.nodes, (1, 0), value=1.0)
        sums = segment_sum(deposits, pixel, batch.n_jets * area).view(batch.n_jets, area, deposits.shape[1])
        first, means = _SCALINGS[self.scaling](sums[:, :, 0]), sums[:, :, 1:] / sums[:, :, :1].clamp(min=1e-12)
        return torch.cat([first[:, :, None], means], dim=2).view(batch.n_jets, size, size, -1).permute(0, 3, 1, 2)

    def forward(self, batch: Batch) -> Outputs:
        features = self.image(batch)
        for block in self.blocks:
            features = block(features, batch.jet_mask)
        return {"jet": self.head(torch.cat([features.flatten(1), batch.jets], dim=1), batch.jet_mask)}
