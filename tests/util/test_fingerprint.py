"""When a function is the same: every way in for an edit, and all that is no edit."""

import ctypes
import importlib
import itertools
import json
import pickle
import sys
import threading
import tracemalloc
from textwrap import dedent
from types import ModuleType

import cloudpickle
import numpy as np
import pytest

import euclidean_gas as eg
from euclidean_gas._util.fingerprint import Fingerprint

PRELUDE = """\
import argparse, collections, copy, ctypes, dataclasses, enum, functools, logging, random, time
import numpy as np, euclidean_gas as eg
"""
COUNT = itertools.count()


def taken(function):
    return Fingerprint.of({"f": function})


def told(was, now):
    """What changed since an earlier fingerprint, which goes by way of a store's JSON."""
    return Fingerprint.from_json(json.loads(json.dumps(was.to_json()))).changes(now).get("f")


@pytest.fixture(params=["file", "no source"])
def define(request, tmp_path, monkeypatch):
    """Runs a text as the module `model`, each time in another file, and returns its `f`."""

    def define(text):
        text, file = PRELUDE + dedent(text), "<string>"
        if request.param == "file":
            file = tmp_path / f"model_{next(COUNT)}.py"
            file.write_text(text)
        monkeypatch.setitem(sys.modules, "model", module := ModuleType("model"))
        exec(compile(text, str(file), "exec"), vars(module))
        return module.f

    return define


CALLABLE = "class Far:\n def __init__(self): self.cut = ?\n def __call__(self, x): return {}\n"
WELL = "class Well:\n def __init__(self, cut): self.cut = cut\n def at(self, x): return self.cut\n"
SETTING = """
class F:
 def __init__(self, cut): self.cut = cut
 def __call__(self, x):
  {}
  return x > self.cut
f = F(?)
"""
# Each has 1.9 and then 1.2 for its ?.
EDITS = {
    "literal": ("def f(x): return x > ?", "the code of model.f changed"),
    "lambda": ("g, f = lambda x: x > 0, lambda x: x > ?", "the code of f changed"),
    "inner lambda": ("f = (lambda: lambda x: x > ?)()", "the code of f changed"),
    "comprehension": ("CUT = ?\ndef f(x): return [y > CUT for y in x]", "model.CUT was 1.9"),
    "global": ("CUT = ?\ndef f(x): return x > CUT", "model.CUT was 1.9 and is 1.2"),
    "closure": ("f = (lambda cut: lambda x: x > cut)(?)", "cut was 1.9 and is 1.2"),
    "default": ("def f(x, *, cut=?): return x > cut", "cut was 1.9 and is 1.2"),
    "dictionary": ("P = {'cut': ?}\ndef f(x): return x > P['cut']", "model.P['cut'] was 1.9"),
    "get": ("P = {'cut': ?}\ndef f(x): return x > P.get('cut')", "model.P['cut'] was 1.9"),
    "large dictionary": ("P = dict.fromkeys(range(99), ?)\ndef f(x): return P[x]", "P changed"),
    "list": ("C = [0, [?]]\ndef f(x): return x > max(C)", "model.C[1][0] was 1.9"),
    "set": ("C = {0, ?}\ndef f(x): return x in C", "model.C"),
    "array": ("A = np.zeros(10**5); A[54321] = ?\ndef f(x): return A[x]", "model.A changed"),
    "strided array": ("A = np.full((9, 9), ?).T[::2]\ndef f(x): return A @ x", "model.A changed"),
    "array of objects": ("A = np.array([None, ?])\ndef f(x): return A[x]", "model.A[1] was 1.9"),
    "string": ("RULE = 'x > ?'\ndef f(x): return eval(RULE)", "model.RULE changed"),
    "partial": ("f = functools.partial(lambda x, cut: x > cut, cut=?)", "cut was 1.9 and is 1.2"),
    "partial of a ufunc": ("f = functools.partial(np.less, ?)", "argument 0 of f was 1.9"),
    "keywords": ("f = functools.partial(lambda x, **k: k.pop('cut'), cut=?)", "was 1.9"),
    "attribute": (CALLABLE.format("x > self.cut") + "f = Far()", "was 1.9 and is 1.2"),
    "getattr": (CALLABLE.format("getattr(self, x)") + "f = Far()", "f.cut was 1.9"),
    "method": (WELL + "f = Well(?).at", "self.cut was 1.9 and is 1.2"),
    "passed object": (WELL + "W = Well(?)\ng = lambda w: w.cut\nf = lambda x: g(W)", "W.cut was"),
    "many objects": (
        WELL + "W = [Well(0) for _ in range(999)] + [Well(?)]\nf = lambda x: [w.at(x) for w in W]",
        "model.W changed",
    ),
    "class attribute": ("class C: cut = ?\ndef f(x): return x > C.cut", "model.C.cut was 1.9"),
    "constructor": (CALLABLE.format("self.cut") + "f = lambda x: Far()(x)", "Far.__init__ changed"),
    "property": ("class C:\n cut = property(lambda s: ?)\nc = C()\nf = lambda x: c.cut", "code of"),
    "super": (
        "class A:\n def at(s): return ?\nclass B(A):\n def at(s): return super().at()\nf = B().at",
        "the code of model.A.at changed",
    ),
    "slots": (
        "@dataclasses.dataclass(slots=True)\nclass P: cut: float\np = P(?)\nf = lambda x: p.cut",
        "model.p.cut was 1.9",
    ),
    "field's default": (
        "@dataclasses.dataclass(slots=True)\nclass P: cut: float = ?\nf = lambda x: P().cut",
        "was 1.9",
    ),
    "named tuple": ("p = collections.namedtuple('P', 'cut')(?)\nf = lambda x: p.cut", "p.cut was"),
    "namespace": ("args = argparse.Namespace(cut=?)\nf = lambda x: args.cut", "args.cut was 1.9"),
    "enum": ("class Cut(enum.Enum): FAR = ?\nf = lambda x: Cut.FAR.value", "was 1.9"),
    "second function": ("def g(x): return x > ?\ndef f(x): return g(x)", "code of model.g changed"),
    "table of functions": ("G = {'a': lambda: ?}\nf = lambda x: G[x]()", "the code of model.G"),
    "recursion": ("def g(x): return f(x) + ?\ndef f(x): return g(x)", "code of model.g changed"),
    "import inside": ("CUT = ?\ndef f(x):\n from model import CUT\n return CUT", "model.CUT was"),
    "decorator": (
        "def wrap(g): return lambda *a: g(*a)\n@wrap\ndef f(x): return x > ?",
        "the code of model.f changed",
    ),
    "lru_cache": ("CUT = ?\nf = functools.cache(lambda x: x > CUT)", "model.CUT was 1.9"),
    "vectorize": ("CUT = ?\nf = np.vectorize(lambda x: x > CUT)", "model.CUT was 1.9"),
    "gradient": ("K = ?\nf = eg.Objective(sum, lambda x: K * x)", "model.K was 1.9 and is 1.2"),
    "ready-made": ("B = eg.regions.Ball(0, ?)\nf = lambda x: B(x)", "was 1.9 and is 1.2"),
    "configuration": ("C = eg.GasConfig.euclidean(d=1, h=?)\nf = lambda x: C.h", "C.h was 1.9"),
    "spline": ("import scipy.interpolate as s\nf = s.CubicSpline([0, 1], [0, ?])", "changed"),
    "distribution": ("import scipy.stats\nf = scipy.stats.norm(0, ?).sf", "was 1.9"),
    "data frame": ("import pandas\nT = pandas.DataFrame({'a': [?]})\nf = lambda x: T.a", "model.T"),
    "ctypes": ("f = ctypes.CFUNCTYPE(ctypes.c_double)(lambda: ?)", "the code of f changed"),
    "copied generator": (
        "R = np.random.default_rng(int(10 * ?))\nf = lambda x: copy.deepcopy(R).normal()",
        "model.R",
    ),
    "beside a counter": (
        "P = {'cut': ?, 'n': 0}\ndef f(x):\n P['n'] += 1\n return x > P.get('cut')",
        "model.P['cut'] was 1.9",
    ),
    "beside what is filled in": (
        "P = {'cut': ?}\ndef f(x):\n P.update(x=x)\n return P['x'] > P['cut']",
        "model.P['cut'] was 1.9",
    ),
    "globals": ("CUT = ?\nf = lambda x: globals()['CUT']", "model.CUT was 1.9"),
    "on an installed object": ("L = logging.Filter()\nL.cut = ?\nf = lambda x: L.cut", "L.cut was"),
    "default for None": (SETTING.format("if self.cut is None: self.cut = x"), "cut was 1.9"),
    "default by or": (SETTING.format("self.cut = self.cut or x"), "cut was 1.9"),
    "converted in place": (SETTING.format("self.cut = float(self.cut)"), "cut was 1.9"),
    "beside a setter": (
        SETTING.format("x.set()") + "def g(s, c): s.cut = c\nF.set = g",
        "cut was 1.9",
    ),
    "array beside a default": (
        "P = {'w': np.array([?])}\ndef f(x): return P.setdefault('k', 1) * P['w']",
        "model.P['w'] changed",
    ),
    "key that the code lacks": ("P = {'cut': ?}\nf = lambda x: P[x]", "model.P['cut'] was 1.9"),
    "on a passed function": ("g = lambda: 0\ng.cut = ?\nf = lambda x: [g][0].cut", ".cut was 1.9"),
    "simulated time": ("T0 = ?\ndef f(x): return x.time() - T0", "model.T0 was 1.9"),
    "frompyfunc": ("CUT = ?\nf = np.frompyfunc(lambda x: x > CUT, 1, 1)", "model.CUT was 1.9"),
    "compiled expression": ("E = compile('x > ?', '', 'eval')\nf = lambda x: eval(E)", "E changed"),
    "tree": ("import scipy.spatial\nf = scipy.spatial.KDTree([[?]]).query", "data changed"),
    "factors": ("import scipy.sparse as s\nf = s.linalg.splu(s.csc_array([[?]])).solve", "changed"),
    "smoothing spline": (
        "import scipy.interpolate as s\nf = s.UnivariateSpline(range(6), [0, ?, 1, 1, 2, 3])",
        "changed",
    ),
    "polygon": (
        "import matplotlib.path\nf = matplotlib.path.Path([[0, ?]]).contains_point",
        "changed",
    ),
    "groups": ("import pandas\nf = [pandas.DataFrame({'a': [?]}).groupby('a')]", "values changed"),
    "data set": ("import xarray\nf = [xarray.Dataset({'a': ('x', [?])})]", "values changed"),
    "coordinates": ("import xarray\nf = [xarray.DataArray([0], {'x': [?]})]", "values changed"),
    "seed": ("S = np.random.SeedSequence(int(10 * ?))\nf = lambda x: S", "entropy was 19"),
    "settings file": (
        "import configparser\nf = configparser.ConfigParser({'cut': '?'}).getfloat",
        "['cut'] changed",
    ),
    "changed selection": (
        "W = np.array([0, ?])\ndef f(x):\n w = W[x]\n w[0] = 0\n return w",
        "model.W changed",
    ),
    "changed copy": (
        "def f(x, w=np.array([0, ?])):\n w = w.copy()\n w[0] = x\n return w",
        "w changed",
    ),
}


def check_edit(define, text, words):
    was = taken(define(text.replace("?", "1.9")))
    assert told(was, taken(define(text.replace("?", "1.9")))) is None
    assert words in (told(was, taken(define(text.replace("?", "1.2")))) or "no change")


@pytest.mark.parametrize("way", EDITS)
def test_an_edit_is_named(define, way):
    check_edit(define, *EDITS[way])


@pytest.mark.parametrize(
    ("package", "text"),
    [
        ("numba", "f = numba.njit(lambda x: x > CUT)"),
        ("numba", "g = numba.njit(lambda x: x > CUT)\nf = numba.njit(lambda x: g(x))"),
        ("numba", "f = numba.vectorize(lambda x: x > CUT)"),
        ("numba", "g = numba.cfunc('f8(f8)')(lambda x: x * CUT)\nf = [g.ctypes]"),
        (
            "numba",
            "@numba.experimental.jitclass([('cut', numba.float64)])\n"
            "class J:\n def __init__(self, cut): self.cut = cut\nj = J(CUT)\nf = lambda x: j.cut",
        ),
        ("jax", "f = jax.jit(jax.vmap(jax.grad(lambda x: x * CUT)))"),
        ("jax", "f = jax.jit(functools.partial(lambda x, cut: x > cut, cut=CUT))"),
        ("jax", "f = jax.custom_jvp(lambda x: x)\nf.defjvp(lambda x, t: (x[0], CUT * t[0]))"),
        ("jax", "A = jax.numpy.array([CUT])\nf = jax.jit(lambda x: x > A)"),
    ],
)
@pytest.mark.parametrize("define", ["file"], indirect=True)
def test_an_edit_under_a_compiler_is_seen_and_compiling_is_none(define, package, text):
    pytest.importorskip(package)
    text = f"import {package}\nCUT = ?\n{text}"
    check_edit(define, text, "model.A" if "A" in text else "was 1.9 and is 1.2")
    f = define(text.replace("?", "1.9"))
    cold = taken(f)
    (f[0] if isinstance(f, list) else f)(np.ones(2) if package == "jax" else 1.0)
    assert told(cold, taken(f)) is None


@pytest.mark.parametrize("define", ["file"], indirect=True)
def test_a_copy_of_a_jax_function_is_looked_into(define):
    pytest.importorskip("jax")
    f = define("import jax\nCUT = 1.9\ndef g(x): return x > CUT\nf = jax.jit(g)")
    was = taken(pickle.loads(cloudpickle.dumps(f)))
    assert told(was, taken(f)) is None
    sys.modules["model"].CUT = 1.2
    assert told(was, taken(f)) == "model.CUT was 1.9 and is 1.2"


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("def f(x, y): return x - y", "def f(x, y): return y - x"),
        ("def f(x): return x > 1", "def f(x): return x >= 1"),
        ("def f(x): return x and 1", "def f(x): return x or 1"),
        ("def f(x):\n if x:\n  x += 1\n  x *= 2", "def f(x):\n if x:\n  x += 1\n x *= 2"),
        ("def f(x): return g(a=x)", "def f(x): return g(b=x)"),
        (
            "from numpy import sin as g\nf = lambda x: g(x)",
            "from numpy import cos as g\nf = lambda x: g(x)",
        ),
        ("import math as m\nf = lambda x: m.exp(x)", "import cmath as m\nf = lambda x: m.exp(x)"),
        ("G = [min, min]\nf = lambda x: G[x]", "G = [min, max]\nf = lambda x: G[x]"),
        ("A = np.zeros((2, 3))\nf = lambda x: A", "A = np.zeros((3, 2))\nf = lambda x: A"),
        ("P = {}\nf = lambda x: P.get('a', 0)", "P = {'a': 1}\nf = lambda x: P.get('a', 0)"),
        ("f = eg.Objective(sum, batched=True)", "f = eg.Objective(sum)"),
    ],
)
def test_an_edit_that_changes_no_number_is_seen(define, before, after):
    assert told(taken(define(before)), taken(define(after)))


def test_comments_layout_names_and_what_is_not_read_are_no_change(define):
    terse = """
        args, P = argparse.Namespace(cut=1, steps=10), {"k": 2, "seeds": 5}
        def f(x):
            if x > args.cut and x < 9: y = np.sum([P["k"] * z for z in (x, 1)]); return y
            log.info(__file__)
        log, __file__ = logging.getLogger("first"), "here"
    """
    spread = '''
        args, P = argparse.Namespace(cut=1, steps=99), {"seeds": 50, "k": 2}

        def renamed(x: float) -> float:
            """Now with a docstring."""
            if (
                x > args.cut  # and a comment
                and x < 9
            ):
                y = np.sum(
                    [P['k'] * z
                     for z in (x, 1)]
                )
                return y
            log.info(__file__)
        f, log, __file__ = renamed, logging.getLogger("second"), "there"
    '''
    assert told(taken(define(terse)), taken(define(spread))) is None


HELPER = "def note(log, x): log.append(x)\n"
STATES = {
    "counter": "n = 0\ndef f(x):\n global n\n n += 1\n return CUT",
    "nonlocal": "def g(n):\n def f(x): nonlocal n; n += 1; return CUT\n return f\nf = g(0)",
    "on the function": "def f(x):\n f.n += 1\n return CUT\nf.n = 0",
    "in a list": "N = [0]\ndef f(x):\n N[0] += 1\n return CUT",
    "log": "LOG = []\ndef f(x):\n if x == 2: LOG.append(x)\n return CUT",
    "log by its method": "note = [].append\ndef f(x):\n note(x)\n return CUT",
    "logs by key": "L = collections.defaultdict(list)\ndef f(x):\n L[x].append(x)\n return CUT",
    "named log": "L = collections.defaultdict(list)\ndef f(x):\n L['x'].append(x)\n return CUT",
    "cache": "C = {}\ndef f(x):\n if x not in C: C[x] = CUT\n return C[x]",
    "default cache": "def f(x, cache={}): return cache.setdefault(x, CUT)",
    "lazy table": "T = None\ndef f(x):\n global T\n if T is None: T = [CUT]\n return T",
    "lru_cache": "g = functools.lru_cache(lambda x: CUT)\nf = lambda x: g(x)",
    "buffer": "B = np.zeros(3)\ndef f(x):\n B[:] = x\n return B * CUT",
    "noise": "R = np.random.default_rng()\nf = lambda x: R.normal() + CUT",
    "elapsed time": "T0 = time.time()\ndef f(x):\n logging.debug(time.time() - T0)\n return CUT",
    "best so far": "B = 0\ndef f(x):\n global B\n if x > B: B = x\n return CUT",
    "scratch": "def f(x):\n global D\n D = x\n return D * CUT",
    "on self": """
        class F:
            def __init__(self): self.n, self.seen, self.born = 0, {}, time.time()
            @functools.cached_property
            def table(self): return [CUT]
            def __call__(self, x):
                self.n += 1
                seen = self.seen
                seen[x] = self.last = self.table
        f = F()
    """,
}
HIDDEN_STATES = {
    "log": HELPER + "LOG = []\ndef f(x):\n note(LOG, x)\n return CUT",
    "out": "B = np.zeros(3)\nf = lambda x: np.add(np.ones(3), x, out=B) * CUT",
    "beside a parameter": """
        P = {"cut": CUT}
        def g(p, x):
            p["n"] = p.get("n", 0) + 1
            return p["cut"]
        f = lambda x: g(P, x)
    """,
}


@pytest.mark.parametrize("kind", STATES)
def test_what_the_code_writes_to_does_not_count_warm_or_cold(define, kind):
    text = dedent(STATES[kind])
    f = define("CUT = 1.9\n" + text)
    cold = taken(f)
    for x in range(5):
        f(x)
    warm = taken(f)
    assert told(cold, warm) is None
    assert told(warm, taken(define("CUT = 1.9\n" + text))) is None
    assert told(warm, taken(define("CUT = 1.2\n" + text))) == "model.CUT was 1.9 and is 1.2"


@pytest.mark.parametrize("kind", HIDDEN_STATES)
def test_what_calls_are_seen_to_change_does_not_count(define, kind):
    text = dedent(HIDDEN_STATES[kind])
    f = define("CUT = 1.9\n" + text)
    cold = taken(f)
    f(1)
    stored = cold.settled(taken(f))
    for x in range(50):
        f(x)
    assert told(stored, taken(f)) is None
    assert told(stored, taken(define("CUT = 1.9\n" + text))) is None
    assert "was 1.9 and is 1.2" in told(stored, taken(define("CUT = 1.2\n" + text)))


@pytest.mark.parametrize(
    "text",
    [
        "P = {'cut': 1, 'steps': ?}\nf = lambda x: P.get('cut', 0)",
        "P = collections.namedtuple('P', 'cut steps')(1, ?)\nf = lambda x: P.cut",
    ],
)
def test_a_setting_that_is_not_read_is_no_change(define, text):
    assert (
        told(taken(define(text.replace("?", "10"))), taken(define(text.replace("?", "20")))) is None
    )


@pytest.mark.parametrize(
    "text",
    [
        "def f(x):\n from local.helper import CUT\n return CUT",
        "def f(x):\n from local import helper\n return helper.CUT",
        "def f(x):\n import local.helper\n return local.helper.CUT",
        "def f(x):\n import local.helper as h\n return h.CUT",
        "def f(x):\n global helper\n from local import helper\n return helper.CUT",
        "import importlib\nf = lambda x: importlib.import_module('local.helper').CUT",
    ],
)
def test_a_module_counts_before_the_function_has_imported_it(define, text, tmp_path, monkeypatch):
    def with_cut(cut):
        (package := tmp_path / str(cut) / "local").mkdir(parents=True)
        (package / "helper.py").write_text(f"CUT = {cut}")
        (package / "__init__.py").touch()
        monkeypatch.syspath_prepend(package.parent)
        try:
            return taken(define(text))
        finally:
            sys.modules.pop("local", None)
            sys.modules.pop("local.helper", None)

    assert "CUT was 1.9 and is 1.2" in told(with_cut(1.9), with_cut(1.2))


def test_a_wrapper_of_this_package_counts_with_its_function():
    def wrapped(name, cut):
        return taken(getattr(eg.observables, name)(lambda x: x > cut))

    assert told(wrapped("Mean", 1.9), wrapped("Mean", 1.9)) is None
    assert told(wrapped("Mean", 1.9), wrapped("Mean", 1.2)) == "cut was 1.9 and is 1.2"
    assert told(wrapped("Mean", 1.9), wrapped("Step", 1.9)) == "f changed"


def test_a_function_may_read_what_another_counts():
    calls = []
    functions = {"objective": lambda x: calls.append(x), "calls": lambda state: len(calls)}
    before = Fingerprint.of(functions)
    functions["objective"](1)
    assert before.changes(Fingerprint.of(functions)) == {}
    assert before.changes(Fingerprint.of({"calls": functions["calls"], "new": min})) == {}


def test_a_notebook_cell_is_known_by_its_content():
    from IPython.core.interactiveshell import InteractiveShell
    from traitlets.config import Config

    def run(*cells):
        for cell in cells:
            shell.run_cell(cell).raise_error()
        return taken(shell.user_ns["f"])

    main = sys.modules["__main__"]
    shell = InteractiveShell(config=Config(HistoryManager={"enabled": False}))
    try:
        was = run("import numpy as np\nCUT = 1.9", "def f(x): return np.abs(x) > CUT")
        assert "syntax" in json.dumps(was.to_json())
        assert told(was, run("# again\ndef f(x):\n    return np.abs(x) > CUT")) is None
        assert told(was, run("CUT = 1.2")) == "CUT was 1.9 and is 1.2"
        assert told(was, run("CUT = 1.9\ndef f(x): return x > CUT")) == "the code of f changed"
    finally:
        sys.modules["__main__"] = main


def test_the_code_that_runs_counts_and_not_a_later_edit_of_its_file(tmp_path, monkeypatch):
    (file := tmp_path / "edited.py").write_text("def f(x): return x > 1.9123")
    monkeypatch.syspath_prepend(tmp_path)
    module = importlib.import_module("edited")
    file.write_text("def f(x): return x > 1.2")
    was = taken(module.f)
    assert told(was, taken(importlib.reload(module).f)) == "the code of edited.f changed"
    del sys.modules["edited"]


def test_an_installed_package_counts_by_name_unless_the_other_side_looked_into_it(
    tmp_path, monkeypatch
):
    def imported(folder, cut, *, is_installed):
        (folder := tmp_path / folder).mkdir()
        (folder / "vendor.py").write_text(f"def f(x): return x > {cut}")
        if is_installed:
            (folder / "vendor-1.dist-info").mkdir()
            (folder / "vendor-1.dist-info/RECORD").write_text("vendor.py,,")
        monkeypatch.syspath_prepend(folder)
        try:
            return {"f": importlib.import_module("vendor").f}
        finally:
            del sys.modules["vendor"]

    old, new = imported("a", 1.9, is_installed=True), imported("b", 1.2, is_installed=True)
    assert told(Fingerprint.of(old), Fingerprint.of(new)) is None
    own = Fingerprint.of(imported("c", 1.9, is_installed=False))
    assert told(own, Fingerprint.of(old, like=own)) is None
    assert told(own, Fingerprint.of(new, like=own)) == "the code of vendor.f changed"


PORTABLE = """
def f(x, *more, k=2):
    total = sum(y**2 for y in x if y is not None) + [z[1:] for z in more][0]
    while total > 1.9 and not k:
        total -= max(x, key=lambda y: -y)
    return f"{total:.{k}f}"
"""


def test_another_python_gives_these_hashes_too(tmp_path):
    (file := tmp_path / "portable.py").write_text(PORTABLE)
    exec(compile(PORTABLE, file, "exec"), variables := {})
    data = Fingerprint.of({"f": variables["f"]}).to_json()
    code = data["functions"]["f"][0]
    assert (code["exact"]["syntax"], code["hash"]) == (
        "f55ec18c85a96c5d9b4d",
        "b9a9b985f121f1de005e",
    )

    def without_source(text):
        exec(text, variables := {})
        return taken(variables["f"])

    code["exact"] = {"bytecode cpython-399": "0"}
    elsewhere = Fingerprint.from_json(data)
    assert told(elsewhere, without_source(PORTABLE)) is None
    assert told(elsewhere, without_source(PORTABLE.replace("1.9", "1.2")))
    assert told(
        elsewhere, without_source(PORTABLE.replace("2 for", "1.9 for").replace("> 1.9", "> 2"))
    )


def test_no_string_and_no_array_is_kept():
    token, table, keyed = "hunter2", np.full(10**4, 12345.0), {"swordfish": b"sesame"}
    text = json.dumps(taken(lambda x: (token, table, keyed, "opensesame")).to_json())
    assert not any(secret in text for secret in ("hunter2", "12345", "swordfish", "sesame"))
    assert len(text) < 1000


def test_no_code_of_an_object_runs_and_none_makes_it_fail():
    touched = []

    def touch(*arguments):
        touched.append(arguments)
        raise RuntimeError

    special = "getattribute getattr eq hash repr len iter bool reduce_ex array getitem call"
    methods = {f"__{name}__": touch for name in special.split()}
    methods |= dict.fromkeys(("__class__", "__dict__", "cut"), property(touch))
    meta = type("Meta", (type,), {f"__{name}__": touch for name in ("getattr", "eq", "repr")})
    things = [meta("Touchy", (base,), methods)() for base in (object, list, dict, float, str)]
    first, stream = things[0], (k for k in range(3))
    things += [threading.Lock(), sys.stdout, stream, ctypes.c_void_p(8), type(first), np, 10**9999]

    def f(x):
        return first.cut, first.other, [thing.cut for thing in things], missing  # noqa: F821

    assert told(taken(f), taken(f)) is None
    assert not touched
    assert next(stream) == 0


def test_deep_cyclic_and_large_values_give_a_small_fingerprint():
    class Link:
        def __init__(self, rest):
            self.rest, self.cut = rest, 0

        def total(self):
            return self.cut + self.rest.total()

    last = chain = Link(None)
    nest, doubled = [], [0]
    for _ in range(1500):
        chain, nest, doubled = Link(chain), [nest], [doubled, doubled]
    last.rest = chain

    def f(x):
        return chain.total(), nest, doubled

    was = pickle.loads(pickle.dumps(taken(f)))
    # Of some 7,500 nodes, at most 600 are kept below each of the two functions.
    assert len(was.to_json()["functions"]["f"]) <= 1200
    assert told(was, taken(f)) is None
    last.cut = 1
    assert told(was, taken(f))


def test_a_large_array_is_not_copied():
    table = np.zeros((2000, 2000)).T
    taken(lambda x: x)
    tracemalloc.start()
    taken(lambda x: table[x])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < table.nbytes / 4


@pytest.mark.parametrize("data", [None, {}, {"functions": {"f": []}, "modules": []}])
def test_damage_is_reported(data):
    with pytest.raises(ValueError, match="fingerprint is damaged"):
        Fingerprint.from_json(data)
