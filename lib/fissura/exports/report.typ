#let data = json("content.json")
#let (ink, quiet, rule) = (rgb("#1d2329"), rgb("#5a6572"), 0.5pt + rgb("#d5dae0"))
#set document(title: data.title)
#set text(font: "DejaVu Sans", size: 8.5pt, fill: ink, ligatures: false)
#set par(leading: 0.6em)
#set page(
  paper: if data.paper == "letter" { "us-letter" } else { "a4" },
  margin: (x: 16mm, top: 16mm, bottom: 18mm),
  footer: context if counter(page).get().first() > 1 {
    set text(7pt, quiet)
    grid(columns: (1fr, auto), column-gutter: 8mm, data.title, counter(page).display("1 of 1", both: true))
  },
)
#show heading.where(level: 1): it => block(below: 4mm, width: 100%, inset: (bottom: 2mm), stroke: (bottom: rule), text(13pt, it.body))
#show heading.where(level: 2): it => block(above: 6mm, below: 3mm, text(10pt, it.body))

// A file's name has no spaces to break at.
#let breakable(words) = words.replace(regex("\\S{22}"), found => found.text + "\u{200b}")
#let cell(c) = {
  if c.colour != none { box(square(size: 2.2mm, radius: 0.4mm, fill: rgb(c.colour))); h(1.4mm) }
  if c.at("strong", default: false) { strong(breakable(c.text)) } else { breakable(c.text) }
}
#let remark(body) = text(7.5pt, quiet, body)
#let legend(items) = remark(items.map(c => box(cell(c))).join(h(4mm)))
#let note(words) = block(width: 100%, fill: rgb("#fff6df"), stroke: (left: 1mm + rgb("#d99a00")), inset: 2.5mm, breakable(words))
#let cards(all) = grid(
  columns: all.map(_ => 1fr), gutter: 3mm, inset: 2.8mm, stroke: rule,
  ..all.map(c => stack(spacing: 2.4mm, cell(c.label), text(15pt, strong(c.value)), ..if c.detail != "" { (remark(c.detail),) })),
)
#let tabled(g, size: 8.5pt) = if g.rows.len() > 0 {
  set text(size)
  let wide = if g.words.last() == g.head.len() - 1 or g.head.len() > 7 { g.words.last() } else { none }
  table(
    columns: range(g.head.len()).map(n => if n == wide or (wide == none and n in g.words) { 1fr } else { auto }),
    align: (x, _) => if x in g.words { left } else { right },
    stroke: (_, _) => (bottom: rule), inset: (x: 2mm, y: 1.6mm),
    table.header(..g.head.map(name => text(7pt, quiet, strong(name)))),
    ..g.rows.flatten().map(cell),
  )
}
#let facts(rows) = grid(
  columns: (auto, 1fr), column-gutter: 5mm, row-gutter: 2.3mm,
  ..rows.map(((name, value)) => (text(quiet, name), breakable(value))).flatten(),
)
#let fitted(file, height) = image(file, width: 100%, height: height, fit: "contain")
#let pictures(files, height) = grid(
  columns: (1fr,) * calc.min(files.len(), 2), gutter: 4mm,
  ..files.map(file => fitted(file, if files.len() > 2 { height / 2 } else { height })),
)
#let sheet-of(id) = data.sheets.at(str(id))
#let name-of(sheet) = sheet.kind.text + " " + str(sheet.id)

#v(14mm)
#text(10pt, quiet, tracking: 1pt)[INSPECTION REPORT]
#v(2mm)
#text(if data.title.len() > 80 { 14pt } else { 24pt }, strong(breakable(data.title)))

#text(10pt, quiet, data.subtitle)
#v(3mm)
#facts(data.about)
#block(height: 1fr, inset: (y: 6mm), fitted(data.cover, 100%))
#v(10mm)
#grid(
  columns: (2fr, 1fr, 2fr), column-gutter: 6mm, inset: (top: 1.5mm), stroke: (top: 0.5pt + quiet),
  ..([Inspector], [Date], [Signature]).map(remark),
)
#remark[Made by Fissura #data.version]

#pagebreak()
= Summary
#data.notes.map(note).join()
#cards(data.class_cards)
#cards(data.trust_cards)
#if data.worst.len() > 0 [
  == Quantities
  #tabled(data.quantities)
  #remark[Conditions are suggestions; their limits are under Quality. Exposed rebar is a spall with its corrosion, and those are also counted in their own classes.]
  #if data.elements != none [
    == By element
    #tabled(data.elements)
  ]
  == The worst defects
  #grid(columns: (1fr, 1fr), gutter: 5mm, ..data.worst.map(sheet-of).map(sheet => block(breakable: false, link(
    label("defect" + str(sheet.id)),
    grid(columns: (1fr, 1fr), column-gutter: 3mm, image(sheet.picture, width: 100%), stack(spacing: 2.6mm, strong(name-of(sheet)), cell(sheet.condition), remark(sheet.headline.replace(", ", "\n")))),
  ))))
]

#if data.change != none [
  #pagebreak()
  = Change
  #data.change.text
  #data.change.notes.map(note).join()
  #cards(data.change.cards)
  #tabled(data.change.table, size: 7pt)
  #if data.pairs.len() > 0 {
    block(sticky: true, remark[Before on the left, and now on the right. Growth is pink; the dashed line is as listed before.])
  }
  #for (number, files) in data.pairs {
    block(breakable: false, {
      grid(columns: (68mm, 68mm), gutter: 2mm, ..files.map(file => fitted(file, 51mm)))
      v(-1mm)
      data.change.captions.at(number)
    })
  }
]

#if data.sheets.len() > 0 [
  #pagebreak()
  = Register
  #tabled(data.register, size: 7.5pt)
  #remark[Widths are the greatest, ± 2σ. A range of conditions means that the uncertainty straddles a limit, or that a measure is missing. An empty cell does not apply or could not be measured. A rejected defect has no sheet, and counts in no total.]
]
#if data.unapplied.rows.len() > 0 [
  == Decisions that could not be applied
  #tabled(data.unapplied, size: 7pt)
]

#pagebreak(weak: true)
= Key to the maps
#pictures(data.overviews, 112mm)
#block(breakable: false)[
  = Coverage
  #tabled(data.coverage)
  #pictures(data.coverages, 78mm)
  #legend(data.coverage_legend)

  #remark[What has no 3D surface, such as a side that was never photographed, is not inspected and not counted.]
]

#for map in data.maps {
  let (width, height) = map.size.map(mm => mm * 1mm)
  set page(flipped: width > 178.01mm, margin: (x: 16mm, top: 12mm, bottom: 16mm))
  heading(level: 1)[Map #map.name #h(3mm) #text(9pt, weight: "regular", map.title)]
  block(height: 1fr, width: 100%, align(center + horizon, image(map.file, width: width, height: height)))
  grid(columns: (1fr, auto), column-gutter: 6mm, align: bottom, legend(map.legend), if map.scale == none { remark[Not to a known scale] } else {
    let (length, words) = map.bar
    stack(spacing: 1.5mm, [*1:#map.scale* #remark[if printed at 100%]], stack(
      dir: ltr, spacing: 1.5mm,
      grid(columns: (length * 1mm / 5,) * 5, rows: 1.6mm, stroke: 0.4pt + ink, fill: (x, _) => if calc.even(x) { ink }, ..([],) * 5),
      remark(words),
    ))
  })
}

#for sheet in data.sheets.values().filter(sheet => "picture" in sheet) {
  pagebreak(weak: true)
  [#heading(level: 1)[#name-of(sheet) #h(1fr) #text(10pt, weight: "regular", cell(sheet.condition))]#label("defect" + str(sheet.id))]
  fitted(sheet.picture, if "chart" in sheet { 105mm } else { 133mm })
  let maps = if "maps" in sheet { (("Map", sheet.maps.join(", ")),) } else { () }
  grid(columns: (1fr, 1fr), column-gutter: 6mm, facts(sheet.measures + maps + (("Review", sheet.review),)), {
    image(sheet.at("detail", default: sheet.plain), width: 100%)
    v(-1.5mm)
    remark(if "detail" in sheet [At its greatest width, as photographed] else [As photographed])
  })
  if "chart" in sheet { image(sheet.chart, width: 100%) }
  if sheet.note != "" { note(sheet.note) }
}

#pagebreak(weak: true)
= Quality
#facts(data.quality)
== The limits of the conditions
#tabled(data.limits, size: 7.5pt)
#if data.residuals.rows.len() > 0 [
  == The scale's residuals
  #tabled(data.residuals, size: 7.5pt)
]
== Settings
#remark[Those in bold are not the defaults.]

#text(7.5pt, data.settings.rows.map(((key, value)) => box[#text(quiet, key.text) #cell(value)]).join(h(4mm, weak: true)))
