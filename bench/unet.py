"""The network of diffusion/unet in PyTorch, as a peer to check and time against.

    net = UNet.load("diffusion/weights/prior.safetensors")
    mean, deviation = net(z)        # images [batch, 1, y, x] in units of the noise
    loss = Trainer(net).step(z, clean)

It runs channels-last on any device, and under autocast. It needs only PyTorch.
"""

import json
import math
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional as F


def read_safetensors(path: str | Path) -> tuple[dict[str, str], dict[str, Tensor]]:
    """Return the metadata and the float32 tensors of a prior."""
    data = bytearray(Path(path).read_bytes())
    start = 8 + int.from_bytes(data[:8], "little")
    header = json.loads(data[8:start])
    metadata = header.pop("__metadata__")
    return metadata, {
        name: torch.frombuffer(
            data, dtype=torch.float32, offset=start + t["data_offsets"][0], count=math.prod(t["shape"])
        ).reshape(t["shape"])
        for name, t in header.items()
    }


def binomial(z: Tensor) -> Tensor:
    z = F.pad(z, (1, 1, 1, 1), mode="replicate")
    z = z[..., :-2, :] + z[..., 2:, :] + 2 * z[..., 1:-1, :]
    return (z[..., :-2] + z[..., 2:] + 2 * z[..., 1:-1]) / 16


def features(z: Tensor) -> Tensor:
    """Return 16 channels at half the sides: four features of each of 2×2 pixels."""
    n, _, height, width = z.shape
    once = binomial(z)
    twice = binomial(once)
    x = torch.cat([z, z - once, z - 2 * once + twice, 3 * twice], 1)
    if x.is_cuda:
        x = torch.asinh(x)
    else:  # torch.asinh is not vectorised on a CPU
        x = torch.copysign((x.abs() + (x * x + 1).sqrt()).log(), x)
    cells = x.view(n, 4, height // 2, 2, width // 2, 2).permute(0, 2, 4, 3, 5, 1)
    return cells.reshape(n, height // 2, width // 2, 16).permute(0, 3, 1, 2)


def estimate(raw: Tensor, z: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Return the mean, the deviation, and the output v behind the deviation."""
    n, _, height, width = z.shape
    cells = raw.float().permute(0, 2, 3, 1).reshape(n, height // 2, width // 2, 2, 2, 4)
    g, r, q, v = cells.permute(5, 0, 1, 3, 2, 4).reshape(4, n, 1, height, width)
    gate = torch.sigmoid(g + torch.log1p(z * z / 64))
    return torch.lerp(F.softplus(q - 2), z + r, gate), 2 * torch.sigmoid(v - 4).sqrt(), v


class Block(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.first = nn.Conv2d(width, width, 3, padding=1)
        self.second = nn.Conv2d(width, width, 3, padding=1)

    def forward(self, x: Tensor) -> Tensor:
        return self.second(self.first(x).relu_()).add_(x)


class UNet(nn.Module):
    """Its parameters have the names, and the order, of those in a prior."""

    def __init__(self, widths: list[int], blocks: list[int]) -> None:
        super().__init__()
        self.levels = len(widths)

        def add_blocks(side: str, level: int) -> None:
            stack = nn.Sequential()
            for i in range(blocks[level]):
                stack.add_module(f"block{i}", Block(widths[level]))
            self.add_module(f"{side}{level}", stack)

        self.input = nn.Conv2d(16, widths[0], 3, padding=1)
        for level in range(self.levels):
            add_blocks("encoder", level)
            if level + 1 < self.levels:
                self.add_module(f"down{level}", nn.Conv2d(widths[level], widths[level + 1], 2, stride=2))
        for level in reversed(range(self.levels - 1)):
            self.add_module(f"up{level}", nn.ConvTranspose2d(widths[level + 1], widths[level], 2, stride=2))
            add_blocks("decoder", level)
        self.output = nn.Conv2d(widths[0], 16, 3, padding=1)
        self.to(memory_format=torch.channels_last)

    @classmethod
    def load(cls, path: str | Path) -> "UNet":
        metadata, tensors = read_safetensors(path)
        net = cls(**json.loads(metadata["architecture"]))
        with torch.no_grad():
            for name, parameter in net.named_parameters():
                as_stored(name, parameter).copy_(tensors[name])
        return net

    def raw(self, z: Tensor) -> Tensor:
        """Return the last feature map."""
        layer = self.get_submodule
        x = layer("encoder0")(self.input(features(z)))
        skips = []
        for level in range(self.levels - 1):
            skips.append(x)
            x = layer(f"encoder{level + 1}")(layer(f"down{level}")(x))
        for level in reversed(range(self.levels - 1)):
            x = layer(f"decoder{level}")(layer(f"up{level}")(x).add_(skips[level]))
        return self.output(x)

    def forward(self, z: Tensor) -> tuple[Tensor, Tensor]:
        return estimate(self.raw(z), z)[:2]

    def loss(self, z: Tensor, clean: Tensor) -> Tensor:
        """Return the loss summed over pixels. Its gradient also trains the deviation."""
        mean, deviation, v = estimate(self.raw(z), z)
        pull = (deviation.detach() ** 2 - ((mean.detach() - clean) ** 2).clamp(max=4)) / 4
        return 2 * F.huber_loss(mean, clean, reduction="sum", delta=4) + (pull * (v - v.detach())).sum()

    def gradient(self) -> Tensor:
        """Return the last gradient, laid out as unet.Model.Weights."""
        return torch.cat([as_stored(name, p.grad).flatten() for name, p in self.named_parameters()])


def as_stored(name: str, parameter: Tensor) -> Tensor:
    """View weights as [y, x, in, out]."""
    if name.endswith("bias"):
        return parameter
    return parameter.permute(2, 3, 0, 1) if name.startswith("up") else parameter.permute(2, 3, 1, 0)


class Trainer:
    """Adam with gradient clipping and a moving average of the weights."""

    def __init__(self, net: UNet, rate: float = 1e-4) -> None:
        self.net = net
        self.parameters = list(net.parameters())
        self.average = [p.detach().clone() for p in self.parameters]
        self.optimiser = torch.optim.Adam(self.parameters, lr=rate, betas=(0.9, 0.99), fused=True)

    def step(self, z: Tensor, clean: Tensor) -> Tensor:
        """Return the mean loss of a pixel before the step."""
        self.optimiser.zero_grad()
        loss = self.net.loss(z, clean) / z.numel()
        loss.backward()
        nn.utils.clip_grad_norm_(self.parameters, 1.0, foreach=True)
        self.optimiser.step()
        with torch.no_grad():
            torch._foreach_lerp_(self.average, self.parameters, 1e-3)
        return loss.detach()
