"""Write docs/codebooks.md from annotations/codebooks/. Run it after changing a shipped codebook."""

from pathlib import Path

from corpus_tools.tagging.codebook import codebook_files, load_codebook

PAGE = Path(__file__).resolve().parent.parent / "docs" / "codebooks.md"
OPENING = """# The codebooks that ship

Written from the files in [`annotations/codebooks/`](../annotations/codebooks) by `annotations/write_docs.py`. To make
your own, see [Tagging](tagging.md).

The first five layers of `acts` take their label names from the Portal Dialogue Corpus (Tomlin et al., arXiv
2512.03381). The definitions and examples are ours.
"""


def page() -> str:
    lines = [OPENING]
    for codebook in map(load_codebook, codebook_files()):
        lines.append(f"## {codebook.name}\n\n{codebook.description}\n")
        for layer in codebook.layers:
            rule = "Any number of labels." if layer.multiple else "One label."
            lines += [f"### {layer.name}\n\n{layer.question} {rule}\n", "| Label | Definition | Examples |"]
            lines.append("| --- | --- | --- |")
            for label in layer.labels:
                cells = [f"`{label.name}`", label.definition, " / ".join(label.examples)]
                lines.append("| " + " | ".join(" ".join(cell.replace("|", "\\|").split()) for cell in cells) + " |")
            lines.append("")
    return "\n".join(lines)


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
