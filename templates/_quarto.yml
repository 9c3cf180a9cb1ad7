# `quarto render` in this folder writes report.html, report.pdf and report.docx.
project:
  render: [report.qmd]

lang: en-GB
csl: style/apa.csl
number-sections: true
highlight-style: none
link-citations: true
html-table-processing: none

crossref:
  custom:
    - { kind: float, key: sfig, reference-prefix: Figure S, space-before-numbering: false }
    - { kind: float, key: stbl, reference-prefix: Table S, space-before-numbering: false }

filters:
  - { at: pre-ast, path: style/tables.lua }
  - { at: pre-ast, path: style/headings.lua }
  - { at: post-quarto, path: style/floats.lua }
  - { at: post-finalize, path: style/last.lua }

format:
  html:
    theme: none
    minimal: true
    css: style/report.css
    embed-resources: true
    html-math-method: mathml
    format-links: false
    toc: true
    toc-depth: 2
    toc-title: Contents
    default-image-extension: svg
  typst:
    papersize: a4
    margin: { x: 2.45cm, y: 2.4cm }
    citeproc: true
    template-partials: [style/typst-template.typ, style/typst-show.typ]
    default-image-extension: svg
  docx:
    reference-doc: style/reference.docx
    default-image-extension: png
