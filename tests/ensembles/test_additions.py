"""What users add to a stored ensemble: files, variables, groups and attributes."""

import numpy as np
import pytest
import xarray as xr
import zarr
from numpy.testing import assert_array_equal

import euclidean_gas as eg
from support.ensembles import assert_same_ensemble, run, spread
from support.experiments import BOWL, CONFIG
from support.storing import assert_same_run


@pytest.fixture
def store(quick_path):
    return quick_path / "runs"


def test_no_file_of_the_users_is_deleted(store):
    run(store)
    names = "cloned/figure.png cloned/c.0.0.0.bak walkers-6x2/x/notes checkpoint/best.npz 0.0.0"
    for name in names.split():
        (store / name).write_text("mine")
    run(store, seeds=3)
    run(store, n=3, record="summary", sweep=None, overwrite=True)
    assert all((store / name).read_text() == "mine" for name in names.split())
    assert [path.name for path in (store / "walkers-6x2").rglob("*")] == ["x", "notes"]
    assert not (store / "h").exists()


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("consolidated", [True, False])
def test_adding_an_array_with_xarray_loses_nothing(store, consolidated):
    single = store.with_name("single")
    swarm = eg.Swarm(CONFIG, BOWL, n=4, seed=5)
    swarm.run(6, record="states", store=single, callback=lambda swarm: swarm.steps_taken == 3)
    run(store)
    for path in (single, store):
        xr.Dataset({"mine": ("k", [1, 2])}).to_zarr(path, mode="a", consolidated=consolidated)
    assert_same_run(eg.resume(single), eg.Swarm(CONFIG, BOWL, n=4, seed=5).run(6, record="states"))
    assert run(store, seeds=3).finished
    assert_array_equal(xr.open_zarr(store, consolidated=False).mine, [1, 2])


@pytest.mark.filterwarnings("ignore")
def test_xarray_may_write_all_variables_back_and_its_own_stay_listed(store):
    run(store)
    data = xr.open_zarr(store, chunks=None)
    data["total"] = data.cloned.sum("seed")
    data.load().to_zarr(store, mode="a")
    assert not list((store / "revived").glob("*0"))
    assert_same_ensemble(eg.load(store), run(None))
    run(store, seeds=3)
    xr.testing.assert_equal(xr.open_zarr(store).total, data.total)


@pytest.mark.filterwarnings("ignore::UserWarning:zarr")
@pytest.mark.parametrize("consolidated", [True, False])
def test_the_users_variables_grow_with_the_store_and_keep_their_labels(store, consolidated):
    run(store)
    mine = {"mine": (("h", "seed"), [[1.0, 2], [3, 4]]), "whole": ("seed", [5, 6])}
    # Older xarray gives floats the fill value 0 unless it is told otherwise.
    encoding = {"mine": {"fill_value": np.nan}}
    xr.Dataset(mine).to_zarr(store, mode="a", consolidated=consolidated, encoding=encoding)
    run(store, sweep={"h": [0.04, 0.02]})
    assert_array_equal(xr.open_zarr(store).mine.sel(h=0.04), [3, 4])
    with pytest.warns(UserWarning, match="'whole' no longer fits"):
        run(store, seeds=3)
    assert_array_equal(xr.open_zarr(store).mine, [[1, 2, np.nan], [3, 4, np.nan]])
    assert xr.open_zarr(store).mine.shape == zarr.open_array(store / "mine").shape
    assert zarr.open_array(store / "whole")[:].tolist() == [5, 6]
    # Adding a variable has xarray list the folders anew.
    xr.Dataset({"more": ("seed", [7, 8, 9])}).to_zarr(store, mode="a")
    whole = xr.open_zarr(store).whole
    assert (whole.dims, whole.values.tolist()) == (("whole_seed",), [5, 6])
    del zarr.open_group(store)["whole"]
    zarr.consolidate_metadata(store)
    xr.Dataset({"whole": ("seed", [5, 6, 7])}).to_zarr(store, mode="a")
    assert xr.open_zarr(store).whole.dims == ("seed",)


@pytest.mark.filterwarnings("ignore::UserWarning:zarr")
def test_the_users_attributes_outlast_growth(store):
    run(store)
    mine = xr.Dataset({"mine": ("seed", [1.0, 2], {"cap": np.inf})}, attrs={"note": "first"})
    mine.to_zarr(store, mode="a")
    zarr.open_array(store / "cloned").attrs["units"] = "walkers"
    run(store, seeds=3)
    shown = xr.open_zarr(store)
    assert (shown.note, shown.cloned.units, shown.mine.cap) == ("first", "walkers", np.inf)
    is_padded = np.isnan(zarr.open_array(store / "mine").fill_value)
    assert_array_equal(shown.mine, [1, 2, np.nan] if is_padded else [1, 2])


@pytest.mark.filterwarnings("ignore::UserWarning:zarr")
@pytest.mark.parametrize("consolidated", [True, False])
def test_the_users_group_stays_listed(store, consolidated):
    run(store)
    mine = xr.Dataset({"mine": ("seed", [1, 2])})
    mine.to_zarr(store, group="analysis/first", mode="a", consolidated=consolidated)
    run(store, seeds=3)
    xr.testing.assert_equal(xr.open_zarr(store, group="analysis/first"), mine)


@pytest.mark.filterwarnings("ignore::UserWarning:zarr")
def test_overwriting_neither_replaces_nor_relabels_the_users_variable(store):
    expected = run(store)
    xr.Dataset({"spread": ("seed", [1.0, 2])}).to_zarr(store, mode="a")
    with pytest.raises(FileExistsError, match="needs the name 'spread'"):
        run(store, overwrite=True, observe={"spread": spread})
    assert_same_ensemble(eg.load(store), expected)
    with pytest.warns(UserWarning, match="now has 'spread_seed'"):
        run(store, overwrite=True, seeds=[8, 9])
    mine = xr.open_zarr(store).spread
    assert (mine.dims, mine.values.tolist()) == (("spread_seed",), [1, 2])


def test_an_array_without_dimensions_stays_and_keeps_xarray_working(store):
    run(store)
    zarr.create_array(store / "raw", data=np.arange(3))
    run(store, seeds=3)
    assert xr.open_zarr(store).sizes["seed"] == 3
    assert zarr.open_array(store / "raw")[:].tolist() == [0, 1, 2]
