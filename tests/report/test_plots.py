"""Charts outside the page."""

from xml.etree import ElementTree

import altair as alt
import pytest
import vl_convert

import goldbench as gb
from goldbench.report.document.outline import outline
from goldbench.report.report import result_of
from tests.report.gallery import AWKWARD, GALLERY, scored


def words(svg):
    return {element.text for element in ElementTree.fromstring(svg).findall(".//{*}text")}


def test_plot_gives_an_altair_chart_of_the_reports_own_curve():
    report = GALLERY["two_systems"]()
    chart = report.plot("roc")
    assert isinstance(chart, alt.LayerChart)
    drawn = {row["name"]: row for row in chart.data.to_dict()["values"]}
    for curve in report.curves:
        if curve.kind == "roc":
            assert drawn[curve.system]["x"] == pytest.approx(curve.x, abs=1e-4)
            assert drawn[curve.system]["y"] == pytest.approx(curve.y, abs=1e-4)
    svg = vl_convert.vegalite_to_svg(chart.properties(title="Mine", width=300).to_dict())
    assert {"Mine", "old", "new", "False-positive rate"} <= words(svg)


def test_every_sort_of_chart_is_valid_vega_lite():
    owners = {
        exhibit.name: report
        for report in (make() for make in GALLERY.values())
        for exhibit in outline(result_of(report)).exhibits
        if exhibit.chart
    }
    assert len(owners) > 20
    for name, report in owners.items():
        assert report.plot(name).layer


def test_the_axis_of_ranks_names_each_rank_once():
    svg = vl_convert.vegalite_to_svg(GALLERY["several_data_sets"]().plot().to_dict())
    labels = [element.text or "" for element in ElementTree.fromstring(svg).findall(".//{*}text")]
    assert [label for label in labels if label.isdigit()] == ["1", "2", "3"]


def test_plot_names_what_there_is():
    report = GALLERY["regression"]()
    assert report.plot("residuals", "forest").to_dict()["title"]["text"] == "Residuals: forest"
    with pytest.raises(gb.InputError, match='Did you mean "residuals"'):
        report.plot("residual")
    with pytest.raises(gb.InputError, match='Choose one of "boosted"'):
        report.plot("residuals", "wood")
    with pytest.raises(gb.InputError, match="no chart"):
        GALLERY["records"]().plot()


def test_labels_stay_text_in_pictures_and_out_of_paths(tmp_path):
    GALLERY["awkward"]().save_plots(tmp_path / "new" / "plots")
    files = [path for path in tmp_path.rglob("*") if path.is_file()]
    assert {path.parent for path in files} == {tmp_path / "new" / "plots"}
    assert sum(path.name.startswith("confusion-") for path in files) == len(AWKWARD)
    assert set(AWKWARD) <= words((files[0].parent / "scores.svg").read_text("utf-8"))


@pytest.mark.parametrize(
    ("form", "start"), [("svg", b"<svg"), ("png", b"\x89PNG"), ("pdf", b"%PDF")]
)
def test_the_command_writes_each_form(form, start, cli, tmp_path):
    truth, score, _ = scored(50)
    gb.score(truth, score > 0.5).save(tmp_path / "result.json")
    done = cli("report", tmp_path / "result.json", "--plots", tmp_path, "--plot-format", form)
    assert done.status == 0, done.err
    for name in ("scores", "confusion"):
        assert (tmp_path / f"{name}.{form}").read_bytes().startswith(start)
