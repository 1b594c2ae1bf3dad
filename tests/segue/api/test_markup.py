"""Tables as Markdown and LaTeX."""

from hypothesis import example, given
from hypothesis import strategies as st
from lxml import html
from markdown_it import MarkdownIt

from segue import Table


@given(st.text(r"a1é _*`~|\[]()<>&;#!$-:", min_size=1).map(str.strip))
@example(r"[a](b) <b>x</b> &amp; a\|b __init__ item_knn")
def test_markdown_renders_any_text_as_it_is(text):
    markdown = Table([text, "number"], [(text, 0.5)]).to_markdown()
    table = html.fromstring(MarkdownIt().enable(["table", "strikethrough"]).render(markdown))
    found = [(cell.text or "", len(cell)) for cell in table.iter("th", "td")]
    assert found == [(text, 0), ("number", 0), (text, 0), ("0.5000", 0)]


def test_latex_has_no_command_from_the_text():
    table = Table(["song_key", "n"], [(r"[Live] \input{x} 5% & $1", 2), ("*a--b\n~^#", None)])
    assert table.to_latex().splitlines() == [
        r"\begin{tabular}{lr}",
        r"\toprule",
        r"song\_key & n \\",
        r"\midrule",
        r"{[}Live] \textbackslash{}input\{x\} 5\% \& \$1 & 2 \\",
        r"{*}a-{}-b\textbackslash{}n\textasciitilde{}\textasciicircum{}\# &  \\",
        r"\bottomrule",
        r"\end{tabular}",
    ]


def test_the_commands_print_the_same(segue, sqlite):
    query, table = "SELECT 'a|b' AS song_key", Table(["song_key"], [("a|b",)])
    assert segue("sql", query, "--markdown").out == table.to_markdown()
    assert segue("sql", query, "--latex").out == table.to_latex()
    assert "Choose one of --csv and --latex" in segue("sql", query, "--latex", "--csv").err
