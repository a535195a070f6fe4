"""A loss for partly labelled photos."""

import torch
from torch import Tensor

from fissura.classes import CLASSES

# Cracks and bars cover few pixels, so a plain mean would let the network ignore them.
CLASS_WEIGHTS = (1.0, 3.0, 1.5, 2.5)
DICE_SMOOTHING_PX = 200.0


def partial_loss(logits: Tensor, allowed: Tensor) -> Tensor:
    """Marginal cross-entropy plus Dice; `allowed` (N, H, W) has a bit per permitted class.

    The cross-entropy asks only that the permitted classes share the probability, and a class's
    Dice skips the pixels where nobody looked for it. Moving probability from background to an
    unlabelled class therefore costs nothing.
    """
    bits = (1 << torch.arange(len(CLASSES), device=logits.device)).to(torch.uint8).view(1, -1, 1, 1)
    permitted = (allowed[:, None] & bits != 0).float()
    certain = (allowed[:, None] == bits).float()
    probability = logits.float().contiguous().softmax(1)

    extra = torch.tensor(CLASS_WEIGHTS, device=logits.device).view(bits.shape) - 1
    weight = 1 + (certain * extra).sum(1)
    entropy = -(weight * ((probability * permitted).sum(1) + 1e-7).log()).mean()

    per_class = (0, 2, 3)
    hits = (probability * certain).sum(per_class)
    false = (probability * (1 - permitted)).sum(per_class)
    dice = (2 * hits + DICE_SMOOTHING_PX) / (
        hits + false + certain.sum(per_class) + DICE_SMOOTHING_PX
    )
    return entropy + (1 - dice[1:]).mean()
