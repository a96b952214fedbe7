"""A report as booktabs tables and a methods paragraph, to `\\input` into a paper."""

from collections.abc import Iterator

from goldbench.core.result import Result
from goldbench.report.document.outline import outline
from goldbench.report.document.parts import Cell, Exhibit, Table
from goldbench.report.text import harmless

# What fits the text block of the article class in \small, in rows and in characters.
_MOST_ROWS = 40
_LINE = 75
_GUTTER = 3
_WIDEST_COLUMN = 36
_ESCAPES = str.maketrans(
    {c: f"\\{c}" for c in "#$%&_{}"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "`": r"\textasciigrave{}",
        '"': r"\texttt{\char34}",
        "[": "{[}",
        "]": "{]}",
        "*": "{*}",
        "“": "``",
        "”": "''",
        "\N{NO-BREAK SPACE}": "~",
        "µ": r"$\mu$",
        "−": "$-$",
        "±": r"$\pm$",
        "×": r"$\times$",
        "≥": r"$\geq$",
        "≤": r"$\leq$",
        "↓": r"$\downarrow$",
        "→": r"$\rightarrow$",
        "†": r"$\dagger$",
        "‡": r"$\ddagger$",
        "…": r"\ldots{}",
    }
)


def as_latex(result: Result) -> str:
    document = outline(result)
    doubts = [one.message for one in document.findings if one.severity != "info"]
    blocks = [
        r"% Written by goldbench. Needs \usepackage{booktabs}.",
        _text(" ".join(document.verdict)),
        *(rf"\emph{{Caution:}} {_text(' '.join(doubt.splitlines()))}" for doubt in doubts),
        *(block for exhibit in document.for_print for block in _floats(exhibit)),
        document.methods and rf"\paragraph{{Methods.}} {_text(document.methods)}",
    ]
    return "\n\n".join(block for block in blocks if block) + "\n"


def _text(text: str) -> str:
    return harmless(text).translate(_ESCAPES).replace("--", "-{}-").replace("--", "-{}-")


def _cell(cell: Cell) -> str:
    text, aside = _text(cell.text), _text(cell.aside)
    if cell.value is not None:
        text, aside = text.replace("-", "$-$"), aside.replace("-", "$-$")
    text = rf"\textbf{{{text}}}" if cell.strong else text
    text += rf"\textsuperscript{{{_text(cell.mark)}}}" if cell.mark else ""
    return rf"{text} {{\scriptsize {aside}}}" if aside else text


def _floats(exhibit: Exhibit) -> Iterator[str]:
    """A table that is too wide for the page goes on in another, with its first columns again."""
    assert exhibit.table is not None
    table = exhibit.table.cut(_MOST_ROWS)
    widths = [
        max(len(title), *(len(row[i].text) + len(row[i].aside) * 4 // 5 for row in table.rows))
        for i, title in enumerate(table.header)
    ]
    keys = list(range(table.keys))
    parts = [keys.copy()]
    for column in range(table.keys, len(widths)):
        needed = sum(min(widths[i], _WIDEST_COLUMN) + _GUTTER for i in (*parts[-1], column))
        if needed > _LINE + _GUTTER and parts[-1] != keys:
            parts.append(keys.copy())
        parts[-1].append(column)
    for place, columns in enumerate(parts):
        caption = f"{exhibit.caption}{', continued.' if place else f'. {table.footnote}'}"
        yield "\n".join(
            [
                r"\begin{table}[htbp]",
                r"\centering\small",
                rf"\caption{{{_text(caption.strip())}}}\smallskip",
                *_tabular(table, {i: widths[i] for i in columns}),
                r"\end{table}",
            ]
        )


def _tabular(table: Table, widths: dict[int, int]) -> Iterator[str]:
    # Values with intervals line up best on the left.
    pairs = zip(table.numeric, table.with_asides, strict=True)
    numeric = [is_number and (table.is_matrix or not spanned) for is_number, spanned in pairs]
    kinds = (
        r"p{0.42\linewidth}" if width > _WIDEST_COLUMN else "r" if numeric[i] else "l"
        for i, width in widths.items()
    )
    yield rf"\begin{{tabular}}{{{''.join(kinds)}}}"
    yield r"\toprule"
    yield " & ".join(_text(table.header[i]) for i in widths) + r" \\"
    yield r"\midrule"
    yield from (" & ".join(_cell(row[i]) for i in widths) + r" \\" for row in table.rows)
    yield r"\bottomrule"
    yield r"\end{tabular}"
