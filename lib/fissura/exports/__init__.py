"""The deliverables of the target `exports`. Their writers are an optional extra."""

from importlib.util import find_spec

from fissura.workflow import ROOT

if missing := [
    name for name in ("ifcopenshell", "pyogrio", "typst", "xlsxwriter") if not find_spec(name)
]:
    raise ModuleNotFoundError(
        f"The exports need {', '.join(missing)}. Run: pip install -r {ROOT / 'envs/exports.txt'}"
    )
