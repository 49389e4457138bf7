"""Saved models. The files in data/saved are format 1: every release must open them, unchanged."""

import copy
import json
import pickle
from functools import cache
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_equal
from scipy import stats

import phstats
from phstats._inference.storage import files

from .fitting import edges_allowed
from .saved_cases import DATA, FITS, NEW, answers

SAVED = Path(__file__).parent / "data" / "saved"


@cache
def stored(name):
    return json.loads((SAVED / f"{name}.json").read_text())


@edges_allowed
@pytest.mark.parametrize("name", FITS)
def test_a_loaded_fit_is_exactly_the_saved_one(name, tmp_path):
    result = FITS[name]()
    result.save(tmp_path / "first.json")
    loaded = pickle.loads(pickle.dumps(phstats.load(tmp_path / "first.json")))
    assert (type(loaded), str(loaded), loaded.free) == (type(result), str(result), result.free)
    assert_equal(answers(loaded, name), answers(result, name))
    assert_equal(loaded.cov, result.cov)
    if not result._fitted.model.predictors:
        assert (tuple(loaded), repr(loaded.dist)) == (tuple(result), repr(result.dist))
    loaded.save(str(tmp_path / "second.json"))
    text = (tmp_path / "second.json").read_text()
    assert text == (tmp_path / "first.json").read_text()
    assert "ward 1" not in text
    assert sum(repr(x) in text for x in DATA.t) <= 4  # a spline's knots are quantiles


@pytest.mark.parametrize("name", FITS)
def test_format_one_still_opens(name):
    expected = json.loads((SAVED / "answers.txt").read_text())[name]
    for label, found in answers(phstats.load(SAVED / f"{name}.json"), name).items():
        if label not in ("draws", "cdf"):
            assert_allclose(found, expected[label], rtol=1e-6, err_msg=label)


@pytest.mark.parametrize(
    "call",
    [
        lambda fit: fit.confint(),
        lambda fit: fit.profile("c"),
        lambda fit: fit.bootstrap(9),
        lambda fit: fit.goodness_of_fit(9),
        lambda fit: fit.residuals(),
        lambda fit: fit.dist,
        lambda fit: fit.plot(),
        lambda fit: fit.predict_frailty(),
        lambda fit: fit.predict(NEW, cluster="ward 1"),
        lambda fit: fit.estimate("sf", 1, NEW, method="bootstrap"),
        lambda fit: fit.likelihood([1] * len(fit.free)),
        lambda fit: phstats.compare({"one": fit}),
    ],
)
def test_what_needs_the_data_says_so(call):
    with pytest.raises(ValueError, match="needs the data"):
        call(phstats.load(SAVED / "clusters.json"))


class Impostor(stats.rv_continuous):
    def _cdf(self, x):
        return stats.logistic.cdf(x)

    def _pdf(self, x):
        return stats.logistic.pdf(x)


def test_a_refused_or_failed_save_leaves_the_earlier_file(tmp_path, monkeypatch):
    path = tmp_path / "model.json"
    path.write_text("earlier")
    with pytest.raises(ValueError, match="`norm` cannot be saved"):
        phstats.fit(Impostor(name="norm"), DATA.t[:20]).save(path)

    def full(_):
        raise OSError("No space left on device")

    monkeypatch.setattr("os.fsync", full)
    with pytest.raises(OSError, match="No space"):
        phstats.load(SAVED / "edge.json").save(path)
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [
        (path.name, "earlier")
    ]


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        (lambda text: text[:-200], "damaged"),
        (lambda text: text.replace("0.25", "0.26"), "changed since"),
        (lambda text: text.replace('"version": 1', '"version": 2'), "newer"),
        (lambda text: "[1, 2]", "not a model"),
        (lambda text: "[" * 10**6, "damaged"),
    ],
)
def test_bad_files_get_clear_errors(change, complaint, tmp_path):
    (tmp_path / "bad.json").write_text(change((SAVED / "edge.json").read_text()))
    with pytest.raises(ValueError, match=complaint):
        phstats.load(tmp_path / "bad.json")


def test_an_oversized_file_is_refused(tmp_path):
    with (tmp_path / "large.json").open("wb") as file:
        file.truncate(2**31)
    with pytest.raises(ValueError, match="too large"):
        phstats.load(tmp_path / "large.json")


def places(node):
    for key in node if isinstance(node, dict) else range(min(len(node), 3)):
        yield node, key
        if isinstance(node[key], dict | list):
            yield from places(node[key])


ODD = [None, True, -1, 0, 10**9, 1.5, "nan", "", "fit", "__import__('os')", [], {}, [[1]], ["c"]]


@settings(max_examples=200, deadline=None, derandomize=True)
@given(st.sampled_from(sorted(FITS)), st.randoms(use_true_random=True), st.sampled_from(ODD))
def test_any_field_of_any_value_is_refused_or_still_a_model(tmp_path_factory, name, random, odd):
    fit, path = copy.deepcopy(stored(name)["fit"]), tmp_path_factory.getbasetemp() / "odd.json"
    node, key = random.choice(list(places(fit)))
    node[key] = odd
    path.write_text(files.as_text(fit))  # with a checksum to match
    try:
        loaded, complaint = phstats.load(path), ""
    except ValueError as error:
        loaded, complaint = None, str(error)
    assert (
        "damaged" in complaint if loaded is None else len(loaded.to_frame()) == len(loaded.params)
    )
