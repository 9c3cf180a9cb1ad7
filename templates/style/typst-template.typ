// The PDF's design. Pandoc reads this file as a template, so a dollar sign must be doubled.

#import "style/pages.typ": float-gap, paginate

#let muted = luma(85)
#let ruled(body) = block(width: 100%, stroke: (left: 0.8pt + luma(160)), inset: (left: 7pt, y: 2pt), text(9pt, fill: muted, body))
#let table-caption(body) = block(sticky: true, below: 7pt, ruled(body))
#let image-caption(body) = block(above: 7pt, ruled(body))
#let float-number(body) = block(sticky: true, below: 7pt, text(10pt, body))
#let float-title(body) = block(sticky: true, below: 8pt, text(10pt, body))
#let float-note(body) = block(above: 6pt, text(8.5pt, body))

#let report-image(path, width, alt) = layout(room => align(center, image(path, width: calc.min(width, room.width), alt: alt)))

#let report-alert(body) = block(width: 100%, fill: rgb("#fdf3e4"), stroke: (left: 2.5pt + rgb("#b85c00")), inset: 9pt, breakable: false, body)

#let ragged(body) = block(width: 100%, spacing: 1.1em, { set par(justify: false); body })

// Only records its arguments: `report-float` sets the table, once it also has the note.
#let report-table(..arguments) = metadata(arguments)

#let ruled-table(note, continued, size: 9pt, columns: (), align: (), groups: (), ..cells) = {
  let (header, ..rows) = cells.pos().chunks(columns.len())
  set text(size, number-width: "tabular")
  set par(leading: 0.45em)
  // A long name breaks at its joints, and between letters only if no column could hold a piece. See `pieces`
  // in tables.lua, which makes the room.
  show regex("[^\\s]{22,}"): word => word.text.matches(regex("[^+_/.-]+[+_/.-]*|[+_/.-]+")).map(piece => {
    let letters = piece.text.clusters()
    (if letters.len() < 32 { (piece.text,) } else { letters }).map(box).join()
  }).join()
  // An empty first column ties rows together, so that a page never holds only a few, or only the note.
  let tie(count) = table.cell(rowspan: count, breakable: false, inset: 0pt)[]
  let few = calc.clamp(calc.quo(rows.len(), 4), 2, 6)
  let tied(y) = if rows.len() < 6 { if y == 0 { tie(rows.len() + 1) } }
    else if y in (0, rows.len() - few) { tie(few + 1) } else if few < y and y < rows.len() - few { tie(1) }
  let side(x) = align.at(calc.max(x - 1, 0))
  table(
    columns: (0pt, ..columns),
    align: (x, y) => side(x) + if y == 0 { bottom } else { top },
    stroke: (x, y) => if y == 0 { (top: 0.8pt, bottom: 0.4pt) },
    inset: (x, y) => (
      left: if side(x) == left and side(x - 1) == right { 1.5em } else if side(x) == left { 0.3em } else { 0em },
      right: if side(x) == left { 0em } else { 0.3em },
      top: if y in groups { 0.9em } else if y <= 1 { 0.55em } else { 0.34em },
      bottom: if y in (0, rows.len()) { 0.55em } else { 0.34em },
    ),
    table.header(table.cell(align: top + left, inset: 0pt, continued), ..header),
    ..rows.enumerate().map(((y, row)) => (tied(y), ..row).filter(cell => cell != none)).flatten(),
    table.hline(stroke: 0.8pt),
    table.cell(colspan: columns.len() + int(rows.len() == 0), align: left, inset: (x: 0pt, top: 6pt, bottom: 0pt), note),
  )
}

// `paginate` takes the `whole` form of all but a table that is taller than a page.
#let report-float(id, name, kind, above, body, below) = {
  let recorded = body.fields().at("children", default: (body,)).filter(part => part.func() == metadata)
  let continued = context if query(label(id)).any(mark => mark.location().page() < here().page()) {
    place(dy: -13pt, box(width: 20em, text(9pt, fill: muted)[*#name* (continued)]))
  }
  let form(breakable) = block(width: 100%, breakable: breakable, spacing: float-gap, {
    set align(left)
    set par(justify: false, leading: 0.5em)
    block(sticky: true, height: 0pt, spacing: 0pt)[#metadata(name)#label(id)]
    above
    if recorded == () { block(width: 100%, spacing: 0pt, body) + below }
    for (n, part) in recorded.enumerate() {
      let note = if n == recorded.len() - 1 { below } else { v(4pt) }
      block(spacing: 0pt, ruled-table(note, if breakable { continued }, ..part.value))
    }
  })
  // Where `paginate` does not reach, a table must be free to break.
  [#metadata((float: kind, whole: form(false)))#form(kind == "table")]
}

#let words(it) = if it.has("text") { it.text } else if it.has("children") { it.children.map(words).join() } else { " " }

#let report(
  title: none, subtitle: none, authors: (), date: none, abstract: none,
  font: "Libertinus Serif", size: 10.5pt, section-numbering: none, contents: false, body,
) = {
  set document(title: title, author: authors.map(words))
  // No hyphenation, which would put false hyphens into item names and code.
  set text(font: font, size: size, lang: "en", region: "GB", hyphenate: false)
  set par(justify: true, leading: 0.6em, spacing: 1.1em)
  set list(indent: 0.6em, spacing: 0.7em)
  set heading(numbering: section-numbering)
  show heading: set par(justify: false)
  show heading: set block(above: 1.5em, below: 0.8em)
  show heading.where(level: 1): set text(1.25 * size)
  show heading.where(level: 2): set text(1.08 * size)
  show ref: it => if it.element != none and it.element.func() == metadata { link(it.target, it.element.value) } else { it }
  show regex("[<>=≤≥] [−+]?[.0-9]*[0-9]|\\[[−+]?[.0-9]+, [−+]?[.0-9]+\\]"): box
  show regex("\\b\\w{1,8}–\\w{1,8}\\b"): box
  show <refs>: it => {
    set text(0.92 * size)
    set par(justify: false)
    show block: entry => if entry.has("label") and str(entry.label).starts-with("ref-") {
      block(inset: (left: 1.5em), breakable: false, h(-1.5em) + entry.body)
    } else { entry }
    it
  }

  let front = block(width: 100%, {
    align(center, block(below: 2em, {
      set par(justify: false)
      if title != none { block(text(1.65em, weight: "bold", title)) }
      if subtitle != none { block(text(1.25em, subtitle)) }
      if authors.len() > 0 { block(above: 1.3em, authors.join(", ")) }
      if date != none { block(date) }
    }))
    if abstract != none { pad(x: 2em, abstract) }
    if contents { outline(depth: 2) }
  })
  paginate(front + parbreak() + body)
}
