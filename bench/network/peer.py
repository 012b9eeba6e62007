"""PyTorch's side of bench/network: peer.py PRIOR FOLDER THREADS WORK BATCH SIDE.

It reads the images in FOLDER, and writes its result there. Then it answers each
line of its input with the wall and processor seconds of one more run.
"""

import sys
import time
from pathlib import Path

import numpy as np
import torch

sys.dont_write_bytecode = True
sys.path.insert(0, str(Path(__file__).resolve().parent.parent))
from unet import Trainer, UNet  # noqa: E402


def main(prior: str, folder: str, threads: str, work: str, batch: str, side: str) -> None:
    torch.set_num_threads(int(threads))
    torch.set_flush_denormal(True)
    net = UNet.load(prior)
    shape = (int(batch), 1, int(side), int(side))
    z, clean = (torch.from_numpy(np.fromfile(Path(folder, name), "<f4")).view(shape) for name in ("noisy", "clean"))
    if work == "Forward":
        run = torch.inference_mode()(lambda: net(z))
        result = torch.cat(run())
    else:
        net.loss(z, clean).backward()
        result = net.gradient()
        trainer = Trainer(net)
        run = lambda: trainer.step(z, clean)  # noqa: E731
    result.numpy().tofile(Path(folder, "result"))
    for _ in sys.stdin:
        wall, processor = time.perf_counter(), time.process_time()
        run()
        print(time.perf_counter() - wall, time.process_time() - processor, flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
