-- Runs after Quarto has finished, so nothing here is read as a shortcode and disguises can come off.

local JOINER = "\u{2060}"

-- Word joiners kept literal text from being read as markup. Those that hold padding in place stay.
local function unjoined(text)
  return (text:gsub("()" .. JOINER, function(at)
    local before = text:sub(math.max(at - 3, 1), at - 1)
    return (before == "\u{2004}" or before == "\u{2007}" or before == "\u{2008}") and JOINER or ""
  end))
end

function Str(str)
  if not str.text:find(JOINER, 1, true) then return nil end
  if FORMAT ~= "typst" then return pandoc.Str(unjoined(str.text)) end
  return pandoc.RawInline("typst", '#"' .. unjoined(str.text):gsub('[\\"]', "\\%0") .. '";')
end

function RawInline(raw)
  if raw.text:find(JOINER, 1, true) then return pandoc.RawInline(raw.format, unjoined(raw.text)) end
end

-- Code that Markdown would have altered travels as hexadecimal.
function Span(span)
  if span.classes:includes("verbatim") and span.attributes.hex then
    return pandoc.Code((span.attributes.hex:gsub("..", function(byte) return string.char(tonumber(byte, 16)) end)))
  end
end

function RawBlock(raw)
  if raw.text:find(JOINER, 1, true) then return pandoc.RawBlock(raw.format, unjoined(raw.text)) end
end

local function for_word(tex)
  -- A sum takes one operand, which would be a lone opening bracket unless the pair is marked.
  local has_operator = tex:find("\\sum") or tex:find("\\prod") or tex:find("\\int")
  if not has_operator or tex:find("\\left%(") or tex:find("\\[bB]ig+l?%(") then return tex end
  return (tex:gsub("([}%w] *)(%b())", function(before, group)
    return group:find("&") and before .. group or before .. "\\left" .. group:sub(1, -2) .. "\\right)"
  end))
end

function Math(math)
  if FORMAT == "docx" then math.text = for_word(math.text) end
  -- Typst leaves no gap before the conditions.
  if FORMAT == "typst" and math.text:find("{cases}") then math.text = math.text:gsub("&", "&\\quad ") end
  return math
end

-- Long code breaks in few places, so justifying its paragraph would leave holes.
function Para(para)
  if FORMAT == "typst" and para.content:find_if(function(inline) return inline.t == "Code" and #inline.text > 30 end) then
    return { pandoc.RawBlock("typst", "#ragged["), para, pandoc.RawBlock("typst", "]") }
  end
end
