// Quarto 1.7 leaves the page to the template.
#set page(
  paper: "$papersize$",
  margin: ($for(margin/pairs)$$margin.key$: $margin.value$,$endfor$),
  numbering: "$if(page-numbering)$$page-numbering$$else$1$endif$",
)

#show: report.with(
$if(title)$
  title: [$title$],
$endif$
$if(subtitle)$
  subtitle: [$subtitle$],
$endif$
  authors: ($for(by-author)$[$it.name.literal$],$endfor$),
$if(date)$
  date: [$date$],
$endif$
$if(abstract)$
  abstract: [$abstract$],
$endif$
$if(mainfont)$
  font: "$mainfont$",
$endif$
$if(fontsize)$
  size: $fontsize$,
$endif$
$if(section-numbering)$
  section-numbering: "1.1",
$endif$
$if(toc)$
  contents: true,
$endif$
)
