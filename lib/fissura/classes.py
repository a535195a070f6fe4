"""The classes of damage, and their codes in label images."""

BACKGROUND, CRACK, SPALLING, CORROSION = range(4)
REBAR = 4  # in label images only, where it counts as corrosion
IGNORE = 255  # also marks surface that no photo shows

CLASSES = ("background", "crack", "spalling", "corrosion")
DAMAGE = CLASSES[1:]
EXPOSED_REBAR = "exposed_rebar"
DEFECT_CLASSES = (*DAMAGE, EXPOSED_REBAR)
