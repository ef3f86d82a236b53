"""One rank of a DDP run: `ddp_rank.py FOLDER RENDEZVOUS RANK`. Prints the ids of each step, by way and epoch."""

import datetime
import json
import sys

import torch
from torch.utils.data import DataLoader

import detrec.torch


def main(folder, rendezvous, rank):
    timeout = datetime.timedelta(seconds=60)
    torch.distributed.init_process_group("gloo", f"file://{rendezvous}", timeout, world_size=2, rank=int(rank))
    model = torch.nn.parallel.DistributedDataParallel(torch.nn.Conv2d(3, 1, 1))
    options = {"size": (32, 32), "shuffle": True, "augment": True}
    loader, dataset = detrec.torch.Loader(folder, 3, **options), detrec.torch.IterableDataset(folder, 3, **options)
    ways = {"Loader": loader, "DataLoader": DataLoader(dataset, batch_size=None, num_workers=2)}
    seen = {way: [[], []] for way in ways}
    for epoch in range(2):
        dataset.set_epoch(epoch)
        for way, batches in ways.items():
            for batch in batches:
                # Each backward pass waits for the other rank's, so unequal step counts would end in the timeout.
                (model(batch["image"]).mean((1, 2, 3)) * batch["valid"]).sum().backward()
                seen[way][epoch].append([int(name) for name in batch["frame_id"] if name])
            assert len(seen[way][epoch]) == len(batches)
            torch.distributed.barrier()
    torch.distributed.destroy_process_group()
    print(json.dumps(seen))


if __name__ == "__main__":
    main(*sys.argv[1:])
