-- Quarto 1.7 drops the label of an unnumbered heading in Typst.
function Header(header)
  if FORMAT ~= "typst" or not header.identifier:find("^ssec%-") then return nil end
  local mark = pandoc.RawBlock("typst", "#metadata(none)<" .. header.identifier .. ">")
  header.identifier = ""
  return { mark, header }
end
