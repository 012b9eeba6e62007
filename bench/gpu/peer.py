"""PyTorch's side of the benchmark: eager mode, float16 convolutions, channels-last, cuDNN's tuner on.

It prints a line when ready, reads a job as a line of JSON, and prints its times.
"""

import json
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import torch
from torch import Tensor

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))
from unet import Trainer, UNet  # noqa: E402

DEVICE = "cuda"


@dataclass
class Job:
    folder: str
    rounds: int
    size: int
    samples: int
    at_once: int
    steps: int
    iterations: int
    crop: int
    batch: int

    def image(self, name: str, side: int) -> Tensor:
        return torch.from_file(str(Path(self.folder, name)), size=side * side).view(1, 1, side, side).to(DEVICE)

    def best(self, calls: int, work: Callable[[], object], warm_up: Callable[[], object] | None = None) -> float:
        """Return the seconds of a call of work."""
        (warm_up or work)()
        times = []
        for _ in range(self.rounds):
            torch.cuda.synchronize()
            start = time.perf_counter()
            for _ in range(calls):
                work()
            torch.cuda.synchronize()
            times.append((time.perf_counter() - start) / calls)
        return min(times)


def half_precision() -> torch.autocast:
    return torch.autocast(DEVICE, torch.float16)


class Normal:
    """Convolution with the PSF, in two ways: whole grids, or without the rows of padding."""

    def __init__(self, psf: Tensor, batch: int) -> None:
        self.side = psf.shape[-1] // 2
        self.gain = torch.fft.rfft2(torch.fft.ifftshift(psf), norm="forward").real.contiguous()
        self.grid = torch.zeros(batch, 1, 2 * self.side, 2 * self.side, device=DEVICE)
        self.rows = torch.zeros(batch, 1, self.side, 2 * self.side, device=DEVICE)

    def whole(self, x: Tensor, scale: Tensor, add: Tensor) -> Tensor:
        n = self.side
        torch.mul(x, scale, out=self.grid[..., :n, :n])
        spectrum = torch.fft.rfft2(self.grid).mul_(self.gain)
        return torch.addcmul(add, scale, torch.fft.irfft2(spectrum, norm="forward")[..., :n, :n])

    def pruned(self, x: Tensor, scale: Tensor, add: Tensor) -> Tensor:
        n = self.side
        torch.mul(x, scale, out=self.rows[..., :n])
        spectrum = torch.fft.fft(torch.fft.rfft(self.rows), n=2 * n, dim=-2).mul_(self.gain)
        rows = torch.fft.ifft(spectrum, dim=-2, norm="forward")[..., :n, :]
        return torch.addcmul(add, scale, torch.fft.irfft(rows, norm="forward")[..., :n])


Filter = Callable[[Tensor, Tensor, Tensor], Tensor]


def solve(normal: Filter, spread: Tensor, residual: Tensor, iterations: int) -> Tensor:
    """Return u for (SHS + 1)u = residual, by conjugate gradients."""

    def squared_norm(x: Tensor) -> Tensor:
        return torch.linalg.vector_norm(x, dim=(1, 2, 3), keepdim=True).square_()

    direction, before = residual.clone(), squared_norm(residual)
    for i in range(iterations):
        bent = normal(direction, spread, direction)
        length = before / (direction * bent).sum((1, 2, 3), keepdim=True)
        u = length * direction if i == 0 else u.addcmul_(length, direction)
        if i + 1 < iterations:
            after = squared_norm(residual.addcmul_(length, bent, value=-1))
            direction, before = torch.addcmul(residual, after / before, direction), after
    return u


def sample(job: Job, net: UNet, normal: Filter, dirty: Tensor, samples: int, steps: int) -> None:
    """Do the work of diffusion's smooth data step, with typical constants, and download the samples."""
    levels = torch.logspace(1, -0.7, steps).tolist()
    one, target = torch.ones((), device=DEVICE), -dirty
    host = torch.empty(job.at_once, 1, job.size, job.size)
    for _ in range(0, samples, job.at_once):
        z = torch.randn(host.shape, device=DEVICE)
        for sigma, following in zip(levels, levels[1:]):
            mean, deviation = net(z)
            mean, spread = mean.mul_(sigma), deviation.mul_(2 * sigma).add_(0.1 * sigma)
            u = solve(normal, spread, normal(mean, one, target).mul_(spread), job.iterations)
            z = torch.randn_like(z).add_(mean.addcmul_(u, spread, value=-1), alpha=1 / following)
        host.copy_(net(z)[0].mul_(levels[-1]))
    if not host.isfinite().all():
        sys.exit("PyTorch's samples are not finite")


def main() -> None:
    torch.backends.cudnn.benchmark = True
    print("ready", flush=True)
    line = sys.stdin.readline()
    if not line:
        return
    job = Job(**json.loads(line))
    net = UNet.load(Path(job.folder, "prior.safetensors")).to(DEVICE)
    dirty = job.image("dirty", job.size)
    result: dict[str, str | float] = {"Version": f"PyTorch {torch.__version__}, cuDNN {torch.backends.cudnn.version()}"}

    with torch.no_grad(), half_precision():
        z, ours = dirty.repeat(job.at_once, 1, 1, 1), job.image("denoised", job.size)
        result["Forward"] = job.best(10, lambda: net(z))
        result["Difference"] = float((net(z)[0][:1] - ours).norm() / ours.norm())
        ways = Normal(job.image("psf", 2 * job.size), job.at_once)
        normal = min(ways.whole, ways.pruned, key=lambda way: job.best(3, lambda: way(z, z, z)))
        result["Sampling"] = job.best(
            1,
            lambda: sample(job, net, normal, dirty, job.samples, job.steps),
            warm_up=lambda: sample(job, net, normal, dirty, job.at_once, 2),
        )

    trainer = Trainer(net, rate=1e-5)
    scenes = (10 * torch.rand(job.batch, 1, job.crop, job.crop)).pin_memory()

    def step() -> None:
        clean = scenes.to(DEVICE, non_blocking=True)
        with half_precision():
            trainer.step(torch.randn_like(clean).add_(clean), clean)

    result["Training"] = job.best(30, step)
    print(json.dumps(result))


if __name__ == "__main__":
    main()
