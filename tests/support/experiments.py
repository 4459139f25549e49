"""Experiment files for the tests of the command."""

import euclidean_gas as eg
from support import ROOT

EXAMPLES = ROOT / "examples"
CONFIG, BOWL = eg.GasConfig.euclidean(d=2), eg.objectives.Quadratic()
FILE = 'seed = 7\nwalkers = 20\nsteps = 10\n[gas]\nd = 2\n[objective]\nname = "quadratic"\n'
PYTHON = FILE.replace('"quadratic"', '"physics:value"\ngradient = "physics:slope"')
PYTHON_BOWL = eg.Objective(lambda x: x @ x, lambda x: 2 * x)
