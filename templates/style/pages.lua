-- Arranges the flow of the PDF.

-- Quarto 1.7 drops the label of an unnumbered heading in Typst.
function Header(header)
  if FORMAT ~= "typst" or not header.identifier:find("^ssec%-") then return nil end
  local mark = pandoc.RawBlock("typst", "#metadata(none)<" .. header.identifier .. ">")
  header.identifier = ""
  return { mark, header }
end

-- In the PDF, floating figures are all placed before the references, and those that end the document
-- stay in the flow, since there is no text left to fill the page above them.
function Pandoc(doc)
  if FORMAT ~= "typst" then return nil end
  local flush = pandoc.RawBlock("typst", "#place.flush()")
  local last = #doc.blocks
  while last > 0 and doc.blocks[last].t == "Div" and doc.blocks[last].identifier:find("^s?fig%-") do
    doc.blocks[last].attributes.floating = "false"
    last = last - 1
  end
  while last > 0 and doc.blocks[last].t == "Header" do last = last - 1 end
  doc.blocks:insert(last + 1, flush)
  local _, references = doc.blocks:find_if(function(block) return block.identifier == "references" end)
  if references then doc.blocks:insert(references, flush) end
  return doc
end
