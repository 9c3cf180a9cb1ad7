// Decides where the tables and figures of the PDF go.
//
// Typst's own floats land inside long tables and fall sections behind their text. So everything stays in
// the flow, and only its order is chosen, from measured heights. A float stands where it was written if it
// fits there. Otherwise text fills the page and the float opens the next. Heights are overestimated, so that
// a miss costs a little white space and nothing else. The supplement has no text to fill its pages with, and
// long tables that would throw the estimates off, so it keeps its order and lets its larger tables break.

#let float-gap = 16pt
#let line-height = 14pt
// How many headings a float may fall behind. A section counts 2 and a subsection 1.
// It may fall further rather than leave much of a page empty.
#let furthest(room) = if room > 0.3 { 5 } else { 3 }

#let text-area() = {
  let margin(side, axis) = {
    let given = page.margin
    if type(given) == dictionary { given = given.at(side, default: given.at(axis, default: auto)) }
    if given == auto { 2.5 / 21 * calc.min(page.width, page.height) } else { (given + 0%).length.to-absolute() }
  }
  (
    width: page.width - margin("left", "x") - margin("right", "x"),
    height: page.height - margin("top", "y") - margin("bottom", "y"),
  )
}

// A page break or a set rule in someone's own text cannot be measured.
#let measurable(it) = if it.has("children") { it.children.all(measurable) } else {
  it.func() != pagebreak and not it.has("styles")
}

#let float-of(it) = if it.has("children") {
  let mark = it.children.at(0, default: [])
  if mark.func() == metadata and type(mark.value) == dictionary and "float" in mark.value { mark.value }
}

// Paragraphs and floats, each with the headings that lead into it.
#let units-of(body) = {
  let (units, headings, parts) = ((), (), ())
  for child in (..body.fields().at("children", default: (body,)), parbreak()) {
    let float = float-of(child)
    if (child.func() in (parbreak, heading) or float != none) and parts != () {
      units.push((headings: headings, body: parts.join(), kind: "text"))
      (headings, parts) = ((), ())
    }
    if float != none {
      units.push((headings: headings, body: float.whole, kind: float.float, broken: child))
      headings = ()
    } else if child.func() == heading or (child.func() == metadata and parts == ()) {
      headings.push(child)
    } else if child.func() != parbreak and (child != [ ] or parts != ()) {
      parts.push(child)
    }
  }
  if headings != () { units.push((headings: headings, body: [], kind: "text")) }
  units
}

// A displayed equation stays with the paragraph that leads into it.
#let with-equations(units) = units.fold((), (joined, unit) => {
  let first = unit.body.fields().at("children", default: (unit.body,)).at(0, default: [])
  let displayed = first.func() == math.equation and first.at("block", default: false)
  if not displayed or unit.headings != () or joined == () or joined.last().kind != "text" { return (..joined, unit) }
  joined.last().body = block(width: 100%, spacing: 1.1em, breakable: false, joined.last().body + parbreak() + unit.body)
  joined
})

#let weight(it) = if it.func() != heading { 0 } else {
  if it.at("depth", default: it.at("level", default: 1)) == 1 { 2 } else { 1 }
}

#let measured(unit, area) = {
  let lead = unit.headings.join()
  let body = lead + unit.body
  let height = if measurable(body) { measure(block(width: area.width, body)).height }
  let long = unit.kind == "table" and height > area.height
  let labels = unit.headings.map(it => str(it.fields().at("label", default: "")))
  (
    body: body,
    broken: if unit.kind == "table" { lead + unit.broken },
    kind: unit.kind,
    height: height,
    long: long,
    above: if lead != none { 21pt } else if unit.kind == "text" { 12.5pt } else { float-gap },
    depth: unit.headings.map(weight).sum(default: 0),
    closes: "references" in labels or height == none or (lead != none and unit.kind != "text"),
    opens-supplement: "supplement" in labels,
    behind: 0,
  )
}

// A sheet is the pages so far: what is `placed`, the height `used` on the last, and the floats `waiting`.
#let gap(sheet, unit) = if sheet.used == 0pt { 0pt } else { calc.max(sheet.below, unit.above) }
#let room(sheet, unit) = sheet.height - sheet.used - gap(sheet, unit)
#let fits(sheet, unit) = sheet.used == 0pt or room(sheet, unit) >= if unit.long { 10 * line-height } else { unit.height }

#let put(sheet, unit) = {
  sheet.used += gap(sheet, unit) + if unit.height == none { 0pt } else { unit.height }
  // Lines that are kept together, and a table's repeated header.
  while sheet.used > sheet.height { sheet.used += (if unit.long { 4 } else { 1.5 }) * line-height - sheet.height }
  sheet.below = if unit.kind == "text" { 0pt } else { float-gap }
  sheet.placed.push(if unit.long { unit.broken } else { unit.body } + parbreak())
  sheet
}

// Tables keep their order and figures theirs, but one may pass the other, unless it is a long table.
#let settle(sheet) = {
  let left = ()
  for unit in sheet.waiting {
    if left.all(other => other.kind != unit.kind and not unit.long) and fits(sheet, unit) {
      sheet = put(sheet, unit)
    } else { left.push(unit) }
  }
  sheet + (waiting: left)
}

#let turn(sheet) = settle(sheet + (used: 0pt, placed: (..sheet.placed, pagebreak(weak: true))))

// Turns the page when no text is left to fill it. A table breaks rather than leave a page mostly empty.
#let press(sheet) = {
  let (first, ..rest) = sheet.waiting
  if first.kind != "table" or room(sheet, first) < 0.6 * sheet.height { return turn(sheet) }
  settle(sheet + (waiting: (first + (long: true), ..rest)))
}

#let clear(sheet) = {
  while sheet.waiting != () { sheet = press(sheet) }
  sheet
}

// The share of a page that is worth filling with a new section. More if the floats already fill the next.
#let least-filled(sheet) = if sheet.waiting.map(float => float.height).sum() > sheet.height { 0.3 } else { 0.2 }

#let paginate(body) = context {
  let area = text-area()
  let sheet = (placed: (), waiting: (), used: 0pt, below: 0pt, height: area.height)
  let units = with-equations(units-of(body)).map(unit => measured(unit, area))
  let main = units.position(unit => unit.opens-supplement)
  for unit in units.slice(0, main) {
    if unit.closes { sheet = clear(sheet) }
    if unit.kind != "text" and not unit.closes {
      sheet = settle(sheet + (waiting: (..sheet.waiting, unit)))
      continue
    }
    // A heading goes ahead of waiting floats only to fill a large gap.
    while sheet.waiting != () and (
      not fits(sheet, unit)
        or sheet.waiting.any(float => float.behind + unit.depth > furthest(room(sheet, unit) / area.height))
        or (unit.depth > 0 and room(sheet, unit) < least-filled(sheet) * area.height)
    ) { sheet = press(sheet) }
    let least = if unit.kind == "text" and unit.depth > 0 { room(sheet, unit) >= 5 * line-height } else {
      unit.kind == "text" or fits(sheet, unit)
    }
    if not least { sheet = turn(sheet) }
    sheet = put(sheet, unit)
    sheet.waiting = sheet.waiting.map(float => float + (behind: float.behind + unit.depth))
  }
  sheet = clear(sheet)
  sheet.placed.join()
  if main != none {
    // The last few references do not get a page to themselves.
    if sheet.used > 0.4 * area.height { pagebreak(weak: true) }
    for unit in units.slice(main) {
      if unit.kind == "table" and unit.height > 0.4 * area.height { unit.broken } else { unit.body }
      parbreak()
    }
  }
}
