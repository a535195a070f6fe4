"""Times pc-skeletor's contraction of the points in a .npy file. Runs in the peers' environment."""

import sys
import time
from types import ModuleType

import numpy as np
import open3d as o3d

sys.modules["mistree"] = ModuleType(
    "mistree"
)  # only its spanning tree needs this, which is not timed

from pc_skeletor import LBC  # noqa: E402

cloud = o3d.geometry.PointCloud(o3d.utility.Vector3dVector(np.load(sys.argv[1])))
start = time.perf_counter()
LBC(point_cloud=cloud).extract_skeleton()
print(time.perf_counter() - start)
