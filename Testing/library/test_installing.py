"""Models reach the cache whole or not at all. Downloads come from a server of the test's own."""

import hashlib
from dataclasses import replace

import pytest

import maxfac
from maxfac.cli import main
from maxfac.networks.nnunet.folder import NnUNet
from maxfac.networks.published import PUBLISHED
from nnunets import Design, write_model, zipped


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    parent = tmp_path_factory.mktemp("published")
    names = {"dental": "Dataset112_DentalSegmentator_v100", "moose": "Dataset666_Peripheral-Bones", "other": "Dataset1"}
    return {key: write_model(parent, Design(name, folds=("all",))) for key, name in names.items()}


@pytest.fixture
def archive(folders, monkeypatch):
    data = zipped(folders["dental"])
    entry = replace(PUBLISHED["dentalsegmentator"], sha256=hashlib.sha256(data).hexdigest())
    monkeypatch.setitem(PUBLISHED, "dentalsegmentator", entry)
    return data


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def test_nothing_is_downloaded_unasked(model_cache, shins):
    with pytest.raises(maxfac.MaxFacError, match=r"not installed.*maxfac models download moose"):
        maxfac.fibula(shins[0], model="moose")
    assert not model_cache.exists()


def test_a_download_shows_progress_and_credit_and_replaces_the_earlier_one(archive, mirror, model_cache, capsys):
    for _ in range(2):
        assert main(["models", "download", "dentalsegmentator", "--url", mirror(archive)]) == 0
    assert main(["models"]) == 0
    said = capsys.readouterr()
    assert "Downloading DentalSegmentator: 90%" in said.err
    assert "dentalsegmentator: installed. DentalSegmentator is by Dot et al." in said.out and "CC BY 4.0" in said.out
    assert "moose: not installed" in said.out
    assert [path.name for path in model_cache.iterdir()] == ["dentalsegmentator"]
    assert NnUNet.find("DentalSegmentator").orientation == "LPS"


@pytest.mark.parametrize("name", ["dentalsegmentator", "moose"])
def test_a_bad_download_leaves_the_installed_model(name, archive, folders, mirror, model_cache):
    good = archive if name == "dentalsegmentator" else zipped(folders["moose"])
    maxfac.download_model(name, url=mirror(good))
    before, middle = contents(model_cache), len(good) // 2
    for url, message in [
        (mirror(good, sent=middle), "cut off after 50%"),
        (mirror(good[:middle]), "cut short"),
        (mirror(b"<html>Sign in</html>"), "not a zip"),
        (mirror(b"", status=404), "download failed: Not Found"),
        (mirror(zipped(folders["other"])), "not the published"),
        (mirror(good[:middle] + bytes(8) + good[middle + 8 :]), "checksum|damaged"),
    ]:
        with pytest.raises(maxfac.MaxFacError, match=message):
            maxfac.download_model(name, url=url)
        assert contents(model_cache) == before


def test_a_zip_is_imported_under_the_published_name_or_its_own(archive, folders, tmp_path):
    (tmp_path / "a.zip").write_bytes(archive)
    assert maxfac.import_model(tmp_path / "a.zip").name == "dentalsegmentator"
    litter = {"__MACOSX/Dataset1/._plans.json": "", "Dataset1/nnUNetTrainer__nnUNetPlans__3d_fullres/run.py": ""}
    (tmp_path / "Our clinic's (2).zip").write_bytes(zipped(folders["other"], **litter))
    folder = maxfac.import_model(tmp_path / "Our clinic's (2).zip")
    assert NnUNet.find(folder.name).folder == folder and not list(folder.rglob("*.py"))
    with pytest.raises(maxfac.MaxFacError, match="only letters"):
        maxfac.import_model(tmp_path / "a.zip", name="../up")


@pytest.mark.parametrize("member", ["../out", "Dataset1/../../../out", "..\\..\\out", "{}/out"])
def test_a_zip_cannot_write_outside_its_folder(member, folders, tmp_path):
    (tmp_path / "a.zip").write_bytes(zipped(folders["other"], **{member.format(tmp_path): "text"}))
    with pytest.raises(maxfac.MaxFacError, match="outside its folder"):
        maxfac.import_model(tmp_path / "a.zip")
    assert [path.name for path in tmp_path.rglob("*")] == ["a.zip"]
