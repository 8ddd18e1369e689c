"""A table as CSV, Markdown and LaTeX. In each, a user's text stays text."""

import re
import textwrap
import unicodedata

import polars as pl

from analysis.exhibits import Table
from study.stats.rounding import MINUS

# A spreadsheet runs a cell that starts so, unless it is a plain number.
FORMULA = re.compile(r"(?![+-]?\d+(\.\d+)?(e[+-]?\d+)?$)\s*[=+\-@]|[\t\r]")
MARKDOWN_SPECIAL = re.compile(r"[\\`*\[\]<>|~$&#]|(?<!\w)_|_(?![^\W_])")

GREEK_NAMES = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau "
    "upsilon phi chi psi omega"
)
MATHEMATICS = {
    **dict(zip("αβγδεζηθικλμνξπρστυφχψω", (f"\\{n}" for n in GREEK_NAMES.split()), strict=True)),
    **{MINUS: "-", "×": r"\times", "±": r"\pm", "‖": r"\|", "<": "<", ">": ">", "|": "|"},
    **{"Δ": r"\Delta", "†": r"^\dagger"},
}
LATEX = {
    **{special: f"\\{special}" for special in "&%#_{}"},
    **{symbol: f"\\ensuremath{{{command}}}" for symbol, command in MATHEMATICS.items()},
    **{symbol: f"\\texttt{{\\char{ord(symbol)}}}" for symbol in '\\~^"$`'},
    "-": "{-}",
}
# With these around it, the file compiles by itself and can also be \input into a paper.
LATEX_START = r"""\expandafter\ifx\csname @nodocument\endcsname\relax\def\endoftable{}\else
\documentclass{article}
\usepackage[paperwidth=PAPER_WIDTH,paperheight=PAPER_HEIGHT,margin=1cm]{geometry}
\def\endoftable{\end{document}}\begin{document}\fi
\providecommand\unicodeor[2]{\ifdefined\Umathchar#1\else#2\fi}
"""
# A table that is too wide is set smaller, then has each spread under its mean, and is then scaled.
LATEX_FIT = r"""\def\mean#1#2{#1&#2}
\def\stack#1#2{\begin{tabular}[#1]{@{}c@{}}#2\end{tabular}}
\def\under#1#2{\multicolumn{2}{c}{\stack t{#1\\[-2pt]\scriptsize#2\\[2pt]}}}
\def\line#1{\noalign{\vskip2pt\hrule height#1\vskip3pt}}
\def\orelse#1{\ifdim\wd0>\linewidth\sbox0{\tabcolsep3pt#1}\fi}
\def\fit#1{\sbox0{\small#1}\orelse{\footnotesize#1}\orelse{\scriptsize\def\arraystretch{1.2}#1}
\orelse{\footnotesize\let\mean\under#1}\orelse{\scriptsize\tabcolsep2pt\let\mean\under#1}
\ifdefined\resizebox\orelse{\resizebox{\linewidth}{!}{\usebox0}}\fi
\noindent\hfil\usebox0\par\medskip}"""
SPREAD = re.compile(r" (?=[\[±(†])")
LATEX_ROWS_IN_BLOCK = 40
WIDEST_HEADING = 14
WIDEST_COLUMN = 44


def as_csv(table: Table) -> str:
    def inert(text: str | None) -> str | None:
        return f"'{text}" if text and FORMULA.match(text) else text

    def column(series: pl.Series) -> pl.Series:
        values = [*map(inert, series)] if series.dtype == pl.String else series
        return pl.Series(inert(series.name), values, series.dtype)

    return pl.DataFrame([column(series) for series in (*table.frame, *table.numbers)]).write_csv()


def as_markdown(table: Table) -> str:
    def text(raw: str) -> str:
        return MARKDOWN_SPECIAL.sub(lambda special: f"\\{special[0]}", " ".join(raw.split()))

    rows = [list(map(text, row)) for row in (table.frame.columns, *table.texts)]
    for row, column in table.bold:
        rows[row + 1][column] = f"**{rows[row + 1][column]}**"
    head, *body = (f"| {' | '.join(row)} |" for row in rows)
    grid = "\n".join([head, "|---" * table.frame.width + "|", *body])
    # A word of our own goes first, since a note that starts with - or 1. would become a list.
    notes = f"Note. {text(' '.join(table.notes))}" if table.notes else ""
    paragraphs = [f"**{text(table.title)}**", grid, notes]
    return "\n\n".join(filter(None, paragraphs)) + "\n"


def as_latex(table: Table) -> str:
    headings, rows = table.frame.columns, table.texts
    widths = [max(map(len, column)) for column in zip(headings, *rows, strict=True)]
    columns = "".join(
        r"r@{\,}l" if h in table.means else "l" if w <= WIDEST_COLUMN else "p{22em}"
        for h, w in zip(headings, widths, strict=True)
    )

    def heading(text: str) -> str:
        if text not in table.means:
            return f"{{{_latex(text)}}}"
        text = "Δ" if text.startswith("Δ ") and text[2:] in table.means else text
        parts = textwrap.wrap(text, WIDEST_HEADING, break_long_words=False)
        stacked = r"\\".join(f"{{{_latex(part)}}}" for part in parts)
        return f"\\multicolumn{{2}}{{c}}{{\\stack b{{{stacked}}}}}"

    def entry(row: int, column: int) -> str:
        # Braces keep a cell that starts with [ or * from being read as an option of the \\ above.
        if headings[column] not in table.means:
            return f"{{{_latex(rows[row][column])}}}"
        mean, *spread = map(_latex, SPREAD.split(rows[row][column]))
        mean = f"\\textbf{{\\boldmath {mean}}}" if (row, column) in table.bold else mean
        return f"\\mean{{{mean}}}{{{' '.join(spread)}}}"

    body = [
        " & ".join(entry(row, column) for column in range(len(headings))) + r" \\"
        for row in range(len(rows))
    ]
    # A tabular cannot break across pages, so a long table is several.
    blocks = [
        "\n".join(
            [
                f"\\fit{{\\begin{{tabular}}{{@{{}}{columns}}}\\line{{.8pt}}",
                " & ".join(map(heading, headings)) + r" \\\line{.4pt}",
                *body[start : start + LATEX_ROWS_IN_BLOCK],
                r"\line{.8pt}\end{tabular}}",
            ]
        )
        for start in range(0, len(rows) or 1, LATEX_ROWS_IN_BLOCK)
    ]
    width = sum(min(w, WIDEST_COLUMN) * 0.55 + 1.2 for w in widths) + 8
    lines = sum(1 + max(map(len, row)) // WIDEST_COLUMN for row in rows[:LATEX_ROWS_IN_BLOCK])
    start = LATEX_START.replace("PAPER_WIDTH", f"{min(max(10 * width, 400), 14_000):.0f}pt")
    start = start.replace("PAPER_HEIGHT", f"{min(14 * lines + 240, 14_000)}pt")
    # In a float, the paper's own caption takes the title's place.
    title = f"\\noindent\\textbf{{{_latex(table.title)}}}\\par\\medskip"
    title = f"\\ifcsname @captype\\endcsname\\else{title}\\fi"
    notes = f"\\noindent{{\\footnotesize {_latex(' '.join(table.notes))}\\par}}"
    parts = [r"\begingroup", LATEX_FIT, title, *blocks, notes, r"\endgroup\endoftable"]
    return start + "\n".join(parts) + "\n"


def _latex(text: str) -> str:
    return "".join(map(_latex_character, " ".join(unicodedata.normalize("NFC", text).split())))


def _latex_character(character: str) -> str:
    """pdfLaTeX stops at a character that its fonts lack, so there it gets the code point."""
    if character in LATEX:
        return LATEX[character]
    code = f"[U+{ord(character):04X}]"
    if not character.isprintable():
        return code
    known = character.isascii() or ("À" <= character <= "ÿ" and character not in "ÐðÞþ")
    return character if known else f"\\unicodeor{{{character}}}{{{code}}}"
