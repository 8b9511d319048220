// The layout of a PDF export. Its text comes as data from pdf.py, and is never evaluated.
#let report = json(bytes(sys.inputs.report))

#let ink = rgb("1c2430")
#let accent = rgb("1d4e89")
#let grey = rgb("5a6472")
#let hairline = 0.4pt + rgb("c9d0d9")
#let wash = rgb("f1f4f8")

// Typst brings Libertinus Serif and DejaVu Sans Mono, which has the warning sign. What these
// families lack is taken from any other that is installed.
#let region = (ja: "JP", ko: "KR").at(report.language, default: "SC")
#let serif = ("Libertinus Serif", "Noto Serif CJK " + region, "Noto Sans CJK " + region)
#let sans = ("Liberation Sans", "Arial", "Libertinus Serif", "Noto Sans CJK " + region)
#let mono = ("DejaVu Sans Mono", "Noto Sans Mono CJK " + region)

#set document(title: report.title, keywords: "citewell")
#set text(font: serif, size: 11pt, fill: ink, hyphenate: false)
#set text(lang: report.language) if report.language != ""
#set par(leading: 0.68em, spacing: 1.25em, linebreaks: "simple")
#set page(
  paper: "a4",
  flipped: report.landscape,
  margin: (x: 22mm, top: 22mm, bottom: 24mm),
  footer: text(font: sans, size: 8pt, fill: grey)[
    #report.byline #h(1fr) #context counter(page).display()
  ],
)
#set list(indent: 0.3em, body-indent: 0.6em, spacing: 0.9em, marker: ([•], [–]))
#set enum(indent: 0.3em, body-indent: 0.6em, spacing: 0.9em)
#show heading: set text(font: sans, size: 11pt, fill: accent)
#show heading: set block(above: 1.7em, below: 0.85em)
#show heading.where(level: 1): set text(size: 14pt)
#show heading.where(level: 2): set text(size: 12pt)
#show title: set text(font: sans, size: if report.title.len() > 160 { 15pt } else { 21pt })
#set super(typographic: false, size: 0.68em)
#set footnote.entry(separator: line(length: 30%, stroke: hairline), indent: 0pt, gap: 0.45em)
#show footnote.entry: set text(size: 8.5pt)
#show title: set par(leading: 0.5em)

#let mark(words) = {
  set text(font: ("Liberation Sans", "Arial", ..mono), size: 0.85em, weight: "bold", fill: rgb("7a3300"))
  highlight(fill: rgb("fdeccb"), extent: 1pt, words.replace("⚠ ", "⚠\u{a0}"))
}

#let styles = (
  "": words => words,
  "bold": strong,
  "italic": emph,
  "bold italic": words => strong(emph(words)),
  "code": words => text(font: mono, size: 0.8em, words),
  "citation": words => text(fill: accent, words),
  "mark": mark,
  "break": _ => linebreak(),
)

#let styled((words, style, target)) = if target == "" {
  styles.at(style)(words)
} else if target == "raised" {
  super(words)
} else if style == "citation" {
  link(label("source-" + target), text(fill: accent, words))
} else {
  link(target, text(fill: accent, styles.at(style)(words)))
}

#let plain-line(runs) = for run in runs { if type(run) == str { run } else { styled(run) } }

#let line-of(runs) = for run in runs {
  if type(run) == str {
    run
  } else if run.at(2) == "note" {
    footnote(plain-line(report.notes.at(int(run.at(0)) - 1)))
  } else {
    styled(run)
  }
}

#let table-of(it) = {
  set text(font: sans, size: 8.5pt)
  set par(leading: 0.5em)
  let width = it.shares.len()
  table(
    columns: it.shares.map(share => share * 1fr),
    inset: (x: 5pt, y: 5pt),
    stroke: (_, y) => (bottom: if y == 0 { 0.8pt + accent } else { hairline }),
    fill: (_, y) => if y == 0 { wash },
    table.header(..it.cells.slice(0, width).map(cell => strong([#line-of(cell)]))),
    ..it.cells.slice(width).map(line-of),
  )
}

#let flow(blocks) = for it in blocks {
  if it.kind == "table" {
    if it.turned { page(flipped: true, table-of(it)) } else { table-of(it) }
    continue
  }
  set text(dir: rtl) if it.rtl
  if it.kind == "paragraph" {
    let words = [#line-of(it.line)]
    if it.leads { block(sticky: true, width: 100%, par(words)) } else { par(words) }
  } else if it.kind == "reference" {
    set text(size: 9.5pt)
    block(spacing: 0.9em, par(hanging-indent: 1.5em, leading: 0.5em, [#line-of(it.line)]))
  } else if it.kind == "chart" {
    block(above: 1.6em, below: 1.6em, image(it.file, alt: it.alt, width: it.width * 1mm))
  } else if it.kind == "heading" and it.level == 1 {
    title([#line-of(it.line)])
    block(above: 1em, below: 1.6em, line(length: 100%, stroke: 1.2pt + accent))
  } else if it.kind == "heading" {
    heading(level: it.level - 1, [#line-of(it.line)])
  } else if it.kind == "code" {
    block(width: 100%, fill: wash, inset: 8pt, radius: 2pt, line-of(it.line))
  } else if it.kind == "quote" {
    block(width: 100%, stroke: (left: 2pt + rgb("9db4d1")), inset: (left: 11pt, y: 3pt), flow(it.items.first()))
  } else if it.kind == "rule" {
    line(length: 100%, stroke: hairline)
  } else if it.kind == "sources" {
    set text(size: 9.5pt)
    set par(leading: 0.5em, spacing: 0.45em)
    enum(start: it.start, spacing: 0.75em, ..it.items.zip(it.addresses).enumerate(start: it.start).map(((number, (item, address))) => {
      [#block(breakable: false, {
        flow(item)
        if address != none { par(text(font: sans, size: 0.82em, line-of(address))) }
      })#label("source-" + str(number))]
    }))
  } else if it.start == none {
    list(..it.items.map(item => [#flow(item)]))
  } else {
    enum(start: it.start, ..it.items.map(item => [#flow(item)]))
  }
}

#flow(report.blocks)
#if report.appendix.len() > 0 {
  pagebreak()
  set text(size: 9.5pt)
  flow(report.appendix)
}
