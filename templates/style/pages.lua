-- Arranges the flow of the PDF.

-- Quarto 1.7 drops the label of an unnumbered heading in Typst.
function Header(header)
  if FORMAT ~= "typst" or not header.identifier:find("^ssec%-") then return nil end
  local mark = pandoc.RawBlock("typst", "#metadata(none)<" .. header.identifier .. ">")
  header.identifier = ""
  return { mark, header }
end

-- Places every floating figure before the block at `boundary`. The figures just before it stay in the
-- flow, since no text is left to fill the page around them.
local function settle(blocks, boundary)
  local last = boundary - 1
  while last > 0 and blocks[last].t == "Div" and blocks[last].identifier:find("^s?fig%-") do
    blocks[last].attributes.floating = "false"
    last = last - 1
  end
  while last > 0 and blocks[last].t == "Header" do last = last - 1 end
  blocks:insert(last + 1, pandoc.RawBlock("typst", "#place.flush()"))
end

function Pandoc(doc)
  if FORMAT ~= "typst" then return nil end
  -- Quarto ends the document with a hidden block of its own.
  local final = doc.blocks[#doc.blocks]
  local hidden = final and final.t == "Div" and final.classes:includes("hidden")
  settle(doc.blocks, hidden and #doc.blocks or #doc.blocks + 1)
  local _, references = doc.blocks:find_if(function(block) return block.identifier == "references" end)
  if references then settle(doc.blocks, references) end
  return doc
end
