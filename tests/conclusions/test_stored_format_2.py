"""Files in format 2, of every kind of audit and comparison, open whole and render."""

import json

import pytest
from conftest import ROOT
from test_stored_formats import holds

import fairreport
from fairreport.render.report import report_of
from fairreport.settings import Presentation, Settings, resolve

FORMAT_2 = ROOT / "tests/stored/format-2"


@pytest.mark.parametrize("path", sorted(FORMAT_2.glob("*/*.json")), ids=lambda path: path.parent.name)
def test_format_2_opens_whole_and_has_a_report(path, tmp_path):
    loaded = fairreport.load(path)
    assert holds(json.loads(loaded.to_json()), json.loads(path.read_bytes()))
    assert fairreport.load(fairreport.write_report(loaded, tmp_path, format="json")[0]) == loaded
    assert len(report_of(loaded).document(screen=True).blocks) > 2


@pytest.mark.parametrize("path", sorted(FORMAT_2.glob("*/audit.toml")), ids=lambda path: path.parent.name)
def test_format_2_settings_still_mean_what_they_did(path):
    config, stored = resolve(path, {}), fairreport.load(path.with_name("audit.json"))
    assert (config.part(Settings), config.part(Presentation)) == (stored.settings, stored.presentation)
    assert fairreport.audit(config=path).rows == stored.rows
