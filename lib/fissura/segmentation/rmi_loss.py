"""The region mutual information loss of Zhao et al., which DetectionHMA trains with."""

import torch
from torch import Tensor
from torch.nn import functional

from fissura.classes import CLASSES, IGNORE

POOLING, REGION = 4, 3
RIDGE = 5e-4  # keeps the scatter of a constant region invertible
ENTROPY_SHARE = 0.5


def unexplained(chances: Tensor, truth: Tensor) -> Tensor:
    """(N, classes): half the log-determinant of the true regions' scatter, given the found ones.

    A region is REGION x REGION pooled pixels, and the result is per pixel of it. The mutual
    information is at least a constant less this.
    """

    def regions(maps: Tensor) -> Tensor:
        vectors = functional.unfold(functional.avg_pool2d(maps, POOLING), REGION).double()
        vectors = vectors.view(*maps.shape[:2], REGION**2, -1)
        return vectors - vectors.mean(3, keepdim=True)

    true, found = regions(truth), regions(chances)
    ridge, shared = RIDGE * torch.eye(REGION**2, device=truth.device), true @ found.mT
    rest = true @ true.mT - shared @ torch.linalg.solve(found @ found.mT + ridge, shared.mT)
    return (torch.logdet(rest + ridge) / (2 * REGION**2)).float()


def one_hot(labels: Tensor) -> tuple[Tensor, Tensor]:
    """Each class's pixels (N, classes, H, W), and the known ones (N, 1, H, W)."""
    codes = torch.arange(len(CLASSES), device=labels.device)[:, None, None]
    return (labels[:, None] == codes).float(), (labels[:, None] != IGNORE).float()


def entropy(logits: Tensor, truth: Tensor, known: Tensor) -> Tensor:
    """Binary cross-entropy, summed over the classes."""
    total = functional.binary_cross_entropy_with_logits(logits, truth, known, reduction="sum")
    return total / known.sum().clamp(min=1)


def rmi_loss(logits: Tensor, truth: Tensor, known: Tensor) -> Tensor:
    regional = unexplained(logits.sigmoid() * known, truth).mean(0).sum()
    return ENTROPY_SHARE * entropy(logits, truth, known) + (1 - ENTROPY_SHARE) * regional
