"""Gene and protein regulatory networks from expression data.

>>> import regweave
>>> simulated = regweave.simulate(genes=50, samples=200)
>>> network = regweave.infer(simulated.expression, method="consensus")
>>> scores = regweave.evaluate(network, simulated.truth)
"""

from . import tl
from ._core import VERSION as __version__
from ._infer import infer, methods, options
from ._network import Network
from ._tools import Simulated, correlation, evaluate, mutual_information, pmi, prepare, simulate

__all__ = [
    "Network",
    "Simulated",
    "__version__",
    "correlation",
    "evaluate",
    "infer",
    "methods",
    "mutual_information",
    "options",
    "pmi",
    "prepare",
    "simulate",
    "tl",
]
