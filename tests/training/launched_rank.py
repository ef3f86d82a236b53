"""One rank under a launcher: `launched_rank.py LAUNCHER FOLDER OUT`. Writes the ids that it saw, by way and epoch."""

import collections
import json
import os
import sys
from pathlib import Path

import torch
from torch.utils.data import DataLoader

from detrec.torch import IterableDataset, Loader

EPOCHS = 3
OPTIONS = {"size": (32, 32), "shuffle": True, "augment": True}
seen = collections.defaultdict(lambda: [[] for _ in range(EPOCHS)])


def ids_of(batch):
    return [int(name) for name in batch["frame_id"] if name]


def loss_of(model, batch):
    return (model(batch["image"]).mean((1, 2, 3)) * batch["valid"]).sum()


def with_lightning(folder, out):
    import lightning

    class Detector(lightning.LightningModule):
        def __init__(self):
            super().__init__()
            self.model = torch.nn.Conv2d(3, 1, 1)

        def training_step(self, batch):
            seen["Loader"][self.current_epoch] += ids_of(batch)
            return loss_of(self.model, batch)

        def configure_optimizers(self):
            return torch.optim.SGD(self.parameters(), 0.01)

    def fit(epochs, checkpoint):
        trainer = lightning.Trainer(
            accelerator="cpu",
            devices=2,
            strategy="ddp",
            max_epochs=epochs,
            logger=False,
            enable_checkpointing=False,
            enable_progress_bar=False,
        )
        trainer.fit(Detector(), Loader(folder, 3, **OPTIONS), ckpt_path=checkpoint)
        trainer.save_checkpoint(out / "last.ckpt")

    # The first loader is made before the process group, and the last epoch follows a restore.
    fit(EPOCHS - 1, None)
    fit(EPOCHS, out / "last.ckpt")


def as_tensors(batch):
    """Accelerate can deal out nothing else."""
    ids = torch.tensor([int(name or -1) for name in batch["frame_id"]])
    return {"image": batch["image"], "valid": batch["valid"], "id": ids}


class Wrapper(torch.utils.data.IterableDataset):
    def __init__(self, dataset):
        self.dataset = dataset

    def set_epoch(self, epoch):
        self.dataset.set_epoch(epoch)

    def __len__(self):
        return len(self.dataset)

    def __iter__(self):
        yield from self.dataset


def with_accelerate(folder, out):
    import accelerate

    loader = Loader(folder, 3, **OPTIONS)
    dealt = DataLoader(IterableDataset(folder, 3, **OPTIONS), batch_size=None, collate_fn=as_tensors)
    accelerator = accelerate.Accelerator(cpu=True)
    wrapped = DataLoader(Wrapper(IterableDataset(folder, 3, **OPTIONS)), batch_size=None, collate_fn=as_tensors)
    model, loader, dealt, wrapped = accelerator.prepare(torch.nn.Conv2d(3, 1, 1), loader, dealt, wrapped)
    steps = len(dealt)
    for epoch in range(EPOCHS):
        for batch in loader:
            accelerator.backward(loss_of(model, batch))
            seen["Loader"][epoch] += ids_of(batch)
        for batch in dealt:
            accelerator.backward(loss_of(model, batch))
            seen["DataLoader"][epoch] += batch["id"].tolist()
        seen["wrapped"][epoch] = [number for batch in wrapped for number in batch["id"].tolist()]
    assert steps == len(dealt), "a schedule made from the length would be wrong"
    accelerator.end_training()


if __name__ == "__main__":
    launcher, folder, out = sys.argv[1], sys.argv[2], Path(sys.argv[3])
    {"lightning": with_lightning, "accelerate": with_accelerate}[launcher](folder, out)
    (out / f"rank{os.environ['LOCAL_RANK']}.json").write_text(json.dumps(seen))
