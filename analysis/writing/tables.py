"""A table as CSV, Markdown and LaTeX. In each, a user's text stays text."""

import re
import unicodedata

import polars as pl

from analysis.exhibits import MINUS, Table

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
LATEX_ROWS_IN_BLOCK = 40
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

    rows = [table.frame.columns, *table.texts]
    head, *body = (f"| {' | '.join(map(text, row))} |" for row in rows)
    grid = "\n".join([head, "|---" * table.frame.width + "|", *body])
    # A word of our own goes first, since a note that starts with - or 1. would become a list.
    notes = f"Note. {text(' '.join(table.notes))}" if table.notes else ""
    paragraphs = [f"**{text(table.title)}**", grid, notes]
    return "\n\n".join(filter(None, paragraphs)) + "\n"


def as_latex(table: Table) -> str:
    headings, rows = table.frame.columns, table.texts
    widths = [max(map(len, column)) for column in zip(headings, *rows, strict=True)]
    columns = "".join("l" if w <= WIDEST_COLUMN else f"p{{{WIDEST_COLUMN // 2}em}}" for w in widths)

    def line(row: list[str]) -> str:
        # Braces keep a cell that starts with [ or * from being read as an option of the \\ above.
        return " & ".join(f"{{{_latex(cell)}}}" for cell in row) + r" \\"

    # A tabular cannot break across pages, so a long table is several.
    blocks = [
        "\n".join(
            [
                f"\\noindent\\begin{{tabular}}{{{columns}}}\\hline",
                line(headings) + r"\hline",
                *map(line, rows[start : start + LATEX_ROWS_IN_BLOCK]),
                r"\hline\end{tabular}\par\medskip",
            ]
        )
        for start in range(0, len(rows) or 1, LATEX_ROWS_IN_BLOCK)
    ]
    width = sum(min(w, WIDEST_COLUMN) * 0.55 + 1.2 for w in widths) + 8
    lines = sum(1 + max(map(len, row)) // WIDEST_COLUMN for row in rows[:LATEX_ROWS_IN_BLOCK])
    start = LATEX_START.replace("PAPER_WIDTH", f"{min(max(10 * width, 400), 14_000):.0f}pt")
    start = start.replace("PAPER_HEIGHT", f"{min(14 * lines + 240, 14_000)}pt")
    title = f"\\noindent\\textbf{{{_latex(table.title)}}}\\par\\medskip"
    notes = f"\\noindent{{\\small {_latex(' '.join(table.notes))}\\par}}"
    return start + "\n".join([title, *blocks, notes, r"\endoftable"]) + "\n"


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
