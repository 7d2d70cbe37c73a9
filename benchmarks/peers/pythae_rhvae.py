"""CELLS EPOCHS: train pythae's RHVAE in a bare loop, and print the seconds taken, imports aside."""

import sys
import time

import numpy as np
import torch
from pythae.models import RHVAE, RHVAEConfig

cells = np.nan_to_num(np.load(sys.argv[1]))
cells = torch.tensor((cells - cells.min(axis=0)) / np.ptp(cells, axis=0))  # for its sigmoid

start = time.perf_counter()
model = RHVAE(RHVAEConfig(input_dim=(cells.shape[1],), latent_dim=10))
optimiser = torch.optim.Adam(model.parameters(), lr=0.001)
for _ in range(int(sys.argv[2])):
    for rows in torch.randperm(len(cells)).split(32):
        optimiser.zero_grad()
        model({"data": cells[rows]}).loss.backward()
        optimiser.step()
    model.update()
print(time.perf_counter() - start)
