"""Puts the sections in order. Each shows itself only if the Result holds what it needs."""

from dataclasses import replace

from goldbench.core.result import Result
from goldbench.core.result_json import from_dict, to_dict
from goldbench.report import verdict
from goldbench.report.document import (
    breakdowns,
    classes,
    curves,
    differences,
    listings,
    methods,
    operations,
    scores,
    standings,
)
from goldbench.report.document.found_slices import found_slices
from goldbench.report.document.parts import Document
from goldbench.report.document.view import View
from goldbench.report.status import status_of
from goldbench.report.text import gravest_first


def outline(result: Result) -> Document:
    """Lays a result out as a document: verdict, findings, sections of exhibits and methods."""
    # Through JSON and back, so that a live result and a saved one give the same report.
    saved = from_dict(to_dict(result))
    # A gate judges by its own checks, and other tests beside them could seem to disagree.
    view = View(replace(saved, comparisons=[]) if saved.about.get("gate") else saved)
    # The first chart is the one that the verdict is about.
    over_time = list(curves.over_time(view))
    charts = [
        *over_time[:1],
        *differences.changes(view),
        *breakdowns.ranks(view),
        *scores.overview(view),
    ]
    sections = {
        "Summary": [*found_slices(view)],
        "Scores": [
            *charts[1:],
            *standings.leaderboard(view),
            *scores.all_scores(view),
            *listings.wholes(view),
        ],
        "Over time": over_time[1:],
        "Comparison": [*differences.differences(view)],
        "Groups": [*breakdowns.groups(view)],
        "Raters": [*listings.raters(view)],
        "Classes": [*classes.confusions(view), *classes.thresholds(view), *classes.by_class(view)],
        "Curves": [*curves.curves(view), *listings.per_system(view)],
        "Breakdown": [
            *breakdowns.slices(view),
            *breakdowns.folds(view),
            *breakdowns.per_item(view),
        ],
        "Time and memory": [*operations.quality_against_time(view)],
        "Errors": [*curves.clouds(view), *listings.worst(view)],
    }
    sections["Summary"] += listings.others(view, in_summary=True)
    sections["Details"] = [*listings.others(view, in_summary=False)]
    return Document(
        verdict=verdict.sentences(view.whole),
        status=status_of(result),
        facts=methods.facts(view),
        opening=[*charts[:1], *scores.against_humans(view)],
        findings=gravest_first(saved.findings),
        sections={title: exhibits for title, exhibits in sections.items() if exhibits},
        methods=methods.paragraph(view),
        is_brief=view.gate is not None,
        provenance=methods.provenance(view),
    )
