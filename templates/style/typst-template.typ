// The PDF's design. Pandoc reads this file as a template, so a dollar sign must be doubled.

#let muted = luma(85)
#let ruled(body) = block(width: 100%, stroke: (left: 0.8pt + luma(160)), inset: (left: 7pt, y: 2pt), text(9pt, fill: muted, body))
#let table-caption(body) = block(sticky: true, below: 7pt, ruled(body))
#let image-caption(body) = block(above: 7pt, ruled(body))
#let float-number(body) = block(sticky: true, below: 7pt, text(10pt, body))
#let float-title(body) = block(sticky: true, below: 8pt, text(10pt, body))
#let float-note(body) = block(above: 6pt, text(8.5pt, body))

#let report-image(path, width, alt) = layout(room => align(center, image(path, width: calc.min(width, room.width), alt: alt)))

#let report-alert(body) = block(width: 100%, fill: rgb("#fdf3e4"), stroke: (left: 2.5pt + rgb("#b85c00")), inset: 9pt, breakable: false, body)

#let report-table(size: 9pt, columns: (), align: (), ..cells) = {
  let (count, cells) = (columns.len(), cells.pos())
  set text(size, number-width: "tabular", hyphenate: false)
  set par(leading: 0.45em)
  // A word too long for any column may break between characters.
  show regex("[^\\s]{22,}"): word => word.text.clusters().map(box).join()
  block(stroke: (y: 0.8pt), table(
    columns: columns,
    align: (x, y) => align.at(x) + if y == 0 { bottom } else { top },
    stroke: (x, y) => if y == 0 { (bottom: 0.4pt) },
    inset: (x, y) => (x: 0.4em, y: if y == 0 { 0.55em } else { 0.38em }),
    table.header(..cells.slice(0, count)),
    ..cells.slice(count).map(table.cell.with(breakable: false)),
  ))
}

// Figures float to the foot of a page, so they never precede their mention and text fills the gaps.
#let report-float(id, name, floating: false, whole: true, above, body, below) = {
  let content = block(width: 100%, breakable: not whole, above: 16pt, below: 16pt, {
    set align(left)
    set par(justify: false, leading: 0.5em)
    block(sticky: true, height: 0pt, spacing: 0pt)[#metadata(name)#label(id)]
    above
    block(spacing: 0pt, body)
    below
  })
  if floating { place(bottom, float: true, clearance: 16pt, content) } else { content }
}

#let report(
  title: none, subtitle: none, authors: (), date: none, abstract: none,
  font: "Libertinus Serif", size: 10.5pt, section-numbering: none, contents: false, body,
) = {
  set document(title: title, author: authors.map(content-to-string))
  set text(font: font, size: size, lang: "en", region: "GB")
  set par(justify: true, leading: 0.6em, spacing: 0.95em)
  set list(indent: 0.6em, spacing: 0.7em)
  set heading(numbering: section-numbering)
  show heading: set par(justify: false)
  show heading: set text(hyphenate: false)
  show heading: set block(above: 1.5em, below: 0.8em)
  show heading.where(level: 1): set text(1.25 * size)
  show heading.where(level: 2): set text(1.08 * size)
  show raw: set text(hyphenate: false)
  show ref: it => if it.element != none and it.element.func() == metadata { link(it.target, it.element.value) } else { it }
  show regex("[<>=≤≥] [−+]?[.0-9]*[0-9]|\\[[−+]?[.0-9]+, [−+]?[.0-9]+\\]"): box
  show <refs>: it => {
    set text(0.92 * size)
    set par(justify: false)
    show block: entry => if entry.has("label") and str(entry.label).starts-with("ref-") {
      block(inset: (left: 1.5em), breakable: false, h(-1.5em) + entry.body)
    } else { entry }
    it
  }

  align(center, block(below: 2em, {
    set par(justify: false)
    set text(hyphenate: false)
    if title != none { block(text(1.65em, weight: "bold", title)) }
    if subtitle != none { block(text(1.25em, subtitle)) }
    if authors.len() > 0 { block(above: 1.3em, authors.join(", ")) }
    if date != none { block(date) }
  }))
  if abstract != none { pad(x: 2em, abstract) }
  if contents { outline(depth: 2) }
  body
}
