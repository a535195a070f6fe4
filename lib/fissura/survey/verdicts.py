"""Each point's label, from the views' votes."""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from fissura.classes import BACKGROUND, CORROSION, CRACK, IGNORE, SPALLING

# Shares of the vote for a crack: enough to look at, and enough if two views agree.
CANDIDATE_SHARE, AGREED_SHARE = 0.1, 0.3
# One view is contradicted if the others weigh this much beside it. For a crack, a view that is 1.5
# times as coarse does; an area shows in one that is three times as coarse.
CONTRADICTING_WEIGHTS = (0.2, 0.012)


@njit(cache=True, nogil=True)
def verdicts(
    classes: NDArray, sharp: NDArray, support: NDArray, odds: NDArray, paper: bool, cast_from: int
) -> tuple[NDArray, NDArray, NDArray]:
    """The label, its share of the vote, and whether it is doubtful. `odds` favour each class.

    Only a damage point can be doubtful: the line or the patch that it belongs to decides on it.
    """
    label, share = np.full(len(classes), IGNORE, np.uint8), np.zeros(len(classes), np.float32)
    doubtful, votes = np.zeros(len(classes), np.bool_), np.empty(len(odds))
    for i in range(len(classes)):
        total = 0.0
        for code in range(len(odds)):
            votes[code], total = classes[i, code] * odds[code], total + classes[i, code]
        if not total:
            continue
        code = int(votes.argmax())
        won = classes[i, code] / total
        if not paper:
            crack = sharp[i, 1] / sharp[i, 0]
            favoured = odds[CRACK] * crack / (odds[CRACK] * crack + 1 - crack)
            # Views that differ only on whether it is spall or rust must not lose to background.
            is_area = votes[SPALLING] + votes[CORROSION] > max(votes[BACKGROUND], votes[CRACK])
            kind, code, won = 0, BACKGROUND, classes[i, BACKGROUND] / total
            if is_area:
                kind, code = 1, SPALLING if votes[SPALLING] >= votes[CORROSION] else CORROSION
                won = (classes[i, SPALLING] + classes[i, CORROSION]) / total
            elif favoured > CANDIDATE_SHARE:
                code, won = CRACK, crack
            others = sharp[i, 0] - sharp[i, 2 + kind]
            agreed = support[i, kind] > 1
            lone = (
                not agreed
                and others > CONTRADICTING_WEIGHTS[kind] * odds[code] * sharp[i, 2 + kind]
            )
            weak = code == CRACK and favoured <= (AGREED_SHARE if agreed else 0.5)
            doubtful[i] = code != BACKGROUND and (lone or weak)
            if doubtful[i] and i < cast_from:
                code, won, doubtful[i] = BACKGROUND, classes[i, BACKGROUND] / total, False
        label[i], share[i] = code, won
    return label, share, doubtful
