-- Lays out the tables of numbered floats: three rules, measured columns, numbers that never wrap.
-- It runs first and writes each format directly, which spares Quarto's many passes over every cell.

-- Pandoc lives for a second or two, so collecting garbage less often is a plain gain.
collectgarbage("setpause", 400)

local TEXT_WIDTH = 456 -- points
local GUTTER = 1.1 -- em
local LONGEST_WORD = 12 -- em; a longer word may be broken at its joints
local LONGEST_PIECE = 31 -- characters between joints; a longer piece may be broken anywhere
local INDENT = 1.2 -- em; more room before words that follow numbers
local KEPT_WHOLE = 32 -- lines; in Word, a longer table may run over a page

local function ems(text)
  local width = 0
  for _, code in utf8.codes(text) do
    local character = utf8.char(code)
    if code == 0x2060 then -- no width
    elseif code == 0x2004 then width = width + 0.33
    elseif code >= 0x2E80 then width = width + 1
    elseif character:find("^[ .,:;'!|ijlt()%[%]]") then width = width + 0.32
    elseif character:find("^[MWm%%@]") then width = width + 0.88
    elseif character:find("^[A-Zw<>=+]") or code >= 0x2190 then width = width + 0.68
    else width = width + 0.51 end
  end
  return width
end

-- A word in the pieces between its joints, such as "nervous+", "tense+" and "guilty".
local function pieces(word)
  local found = pandoc.List()
  for piece in word:gmatch("[^+_/.-]*[+_/.-]*") do found:insert(piece) end
  return found
end

-- The narrowest column, in em, in which no piece of the word is broken.
local function narrowest(word)
  local width = math.min(ems(word), LONGEST_WORD)
  if width < LONGEST_WORD then return width end
  for _, piece in ipairs(pieces(word)) do
    if utf8.len(piece) <= LONGEST_PIECE then width = math.max(width, math.min(ems(piece), 20)) end
  end
  return width
end

local function sum(values)
  local total = 0
  for _, value in ipairs(values) do total = total + value end
  return total
end

local function rows_of(tbl)
  local rows = pandoc.List(tbl.head.rows):clone()
  for _, body in ipairs(tbl.bodies) do rows:extend(body.body) end
  return rows:map(function(row)
    return pandoc.List(row.cells):map(function(cell) return pandoc.utils.blocks_to_inlines(cell.contents) end)
  end)
end

local function is_words(cell)
  return not cell:find_if(function(inline) return inline.t ~= "Str" and inline.t ~= "Space" end)
end

local function xml(text)
  return (text:gsub("[&<>]", { ["&"] = "&amp;", ["<"] = "&lt;", [">"] = "&gt;" }))
end

local function text_of(cell)
  if is_words(cell) then return pandoc.utils.stringify(cell) end
  return pandoc.utils.stringify(cell:walk({
    Math = function(math) return pandoc.Str((math.text:gsub("\\%a+", "x"):gsub("[{}_^]", ""))) end,
    Code = function(code) return pandoc.Str((code.text:gsub("%S", "A"))) end,
    Span = function(span) return span.attributes.hex and pandoc.Str(("AAAAA "):rep(#span.attributes.hex // 12 + 1)) end,
  }))
end

-- Column widths in points, the type size, and the number of lines; nothing if it is too wide.
local function measure(rows, numeric)
  local least, most, widths, natural = {}, {}, {}, {}
  for r, row in ipairs(rows) do
    natural[r] = {}
    for c, cell in ipairs(row) do
      local text = text_of(cell)
      local indent = not numeric[c] and numeric[c - 1] and INDENT or 0
      local whole, word = ems(text) + indent, 0
      for piece in text:gmatch("[^ ]+") do word = math.max(word, narrowest(piece)) end
      local unbreakable = numeric[c] and r > 1 and whole <= LONGEST_WORD
      least[c] = math.max(least[c] or 0, (unbreakable and whole or word + indent) + GUTTER)
      most[c] = math.max(most[c] or 0, whole + GUTTER)
      natural[r][c] = whole
    end
  end
  local wanted = 0
  for c in ipairs(least) do
    wanted = wanted + (numeric[c] and least[c] or math.max(least[c], math.min(most[c], 14)))
  end
  local size = wanted * 9 <= TEXT_WIDTH and 9 or 8
  local room = TEXT_WIDTH / size
  if sum(least) > room then return nil end
  if sum(most) <= room then
    local spare = math.min(room, math.max(sum(most) * 1.35, room * 0.6)) - sum(most)
    if sum(most) + spare > room * 0.8 then spare = room - sum(most) end
    for c in ipairs(most) do widths[c] = most[c] + spare * (most[c] + 4) / (sum(most) + 4 * #most) end
  else
    -- Columns that are nearly satisfied get all they need, and the rest share what is left.
    local order, spare = {}, room - sum(least)
    for c in ipairs(least) do order[c] = c end
    local function need(c) return most[c] - least[c] end
    local function claim(c) return numeric[c] and 1 or 6 end
    table.sort(order, function(a, b) return need(a) / claim(a) < need(b) / claim(b) end)
    local claims = sum(pandoc.List(order):map(claim))
    for _, c in ipairs(order) do
      local extra = math.min(need(c), spare * claim(c) / claims)
      widths[c], spare, claims = least[c] + extra, spare - extra, claims - claim(c)
    end
  end
  local lines = 0
  for _, row in ipairs(natural) do
    local tallest = 1
    for c, whole in ipairs(row) do tallest = math.max(tallest, math.ceil(whole / (widths[c] - GUTTER + 0.01))) end
    lines = lines + tallest
  end
  return pandoc.List(widths):map(function(width) return width * size end), size, lines
end

-- The rows that open a later group, if the first column names groups of several rows each.
local function group_starts(rows)
  local starts, last = pandoc.List(), 2
  for r = 3, #rows + 1 do
    if r > #rows or text_of(rows[r][1]) ~= text_of(rows[r - 1][1]) then
      if r - last < 2 then return pandoc.List() end
      if r <= #rows then starts:insert(r) end
      last = r
    end
  end
  return starts
end

-- Collects raw markup, and leaves to Quarto only the cells that hold more than words.
local function output(format, escape)
  local inlines, pending = pandoc.Inlines({}), {}
  local out = {}
  function out.raw(text) pending[#pending + 1] = text end
  function out.take()
    local text = table.concat(pending)
    pending = {}
    return text
  end
  function out.flush()
    inlines:insert(pandoc.RawInline(format, out.take()))
    return inlines
  end
  function out.cell(cell)
    if not is_words(cell) then
      out.flush():extend(cell)
    else
      out.raw(escape(pandoc.utils.stringify(cell)))
    end
  end
  return out
end

local function breakable_html(text)
  return (text:gsub("[^ ]+", function(word)
    if utf8.len(word) < 22 then return xml(word) end
    return table.concat(pieces(word):map(function(piece)
      if utf8.len(piece) <= LONGEST_PIECE then return xml(piece) end
      return (piece:gsub(utf8.charpattern, function(character) return xml(character) .. "<wbr>" end))
    end), "<wbr>")
  end))
end

-- The column that names the rows, which stays in view while the table scrolls.
local function naming_column(header)
  return #header > 2 and text_of(header[2]) == "Item" and 2 or 1
end

local function html(rows, numeric)
  local out, starts, stub = output("html", breakable_html), group_starts(rows), naming_column(rows[1])
  out.raw('<div class="table-scroll" tabindex="0"><table class="report-table"><thead>')
  for r, row in ipairs(rows) do
    local tag = r == 1 and "th" or "td"
    out.raw(starts:includes(r) and '<tr class="group">' or "<tr>")
    for c, cell in ipairs(row) do
      local length = r > 1 and not numeric[c] and #pandoc.utils.stringify(cell)
      local class = numeric[c] and "number" or length and (length > 32 and "long" or length <= 14 and "short")
      out.raw("<" .. tag .. (class and (' class="%s"'):format(class) or "") .. (c == stub and " data-stub>" or ">"))
      out.cell(cell)
      out.raw("</" .. tag .. ">")
    end
    out.raw(r == 1 and "</tr></thead><tbody>" or "</tr>\n")
  end
  out.raw("</tbody></table></div>")
  return pandoc.Plain(out.flush())
end

local function typst(rows, numeric, widths, size)
  local out = output("typst", function(text) return '#"' .. text:gsub('[\\"]', "\\%0") .. '"' end)
  out.raw(("#report-table(size: %.2fpt, columns: (%s,), align: (%s,), groups: (%s),\n"):format(
    size,
    table.concat(widths:map(function(width) return ("%.2f%%"):format(100 * width / TEXT_WIDTH) end), ", "),
    table.concat(numeric:map(function(right) return right and "right" or "left" end), ", "),
    table.concat(group_starts(rows):map(function(r) return (r - 1) .. "," end))))
  for _, row in ipairs(rows) do
    for _, cell in ipairs(row) do
      out.raw("[")
      out.cell(cell)
      out.raw("], ")
    end
    out.raw("\n")
  end
  out.raw(")")
  return { pandoc.Plain(out.flush()) }
end

local function word(rows, numeric, widths, size, lines)
  local twips = widths:map(function(width) return math.floor(width * 20) end)
  local out = output("openxml", function(text) return '<w:r><w:t xml:space="preserve">' .. xml(text) .. "</w:t></w:r>" end)
  out.raw(('<w:tbl><w:tblPr><w:tblStyle w:val="Table"/><w:tblW w:w="%d" w:type="dxa"/><w:tblLayout w:type="fixed"/>'
    .. '<w:tblLook w:val="0020" w:firstRow="1"/></w:tblPr><w:tblGrid>'):format(sum(twips)))
  for _, width in ipairs(twips) do out.raw(('<w:gridCol w:w="%d"/>'):format(width)) end
  out.raw("</w:tblGrid>")
  local blocks, starts = pandoc.Blocks({}), group_starts(rows)
  for r, row in ipairs(rows) do
    local kept = lines <= KEPT_WHOLE or r <= 3 or r >= #rows - 1
    out.raw("<w:tr><w:trPr><w:cantSplit/>" .. (r == 1 and "<w:tblHeader/>" or "") .. "</w:trPr>")
    for c, cell in ipairs(row) do
      local style = (size < 9 and "Table Small " or "Table ") .. (numeric[c] and "Number" or "Text") .. (kept and " Kept" or "")
      local inset = (starts:includes(r) and '<w:top w:w="120" w:type="dxa"/>' or "")
        .. (not numeric[c] and numeric[c - 1] and '<w:left w:w="260" w:type="dxa"/>' or "")
      if inset ~= "" then inset = "<w:tcMar>" .. inset .. "</w:tcMar>" end
      out.raw(('<w:tc><w:tcPr><w:tcW w:w="%d" w:type="dxa"/>%s</w:tcPr>'):format(twips[c], inset))
      if numeric[c] and r > 1 and ems(text_of(cell)) <= LONGEST_WORD then
        cell = cell:map(function(inline) return inline.t == "Space" and pandoc.Str("\u{A0}") or inline end)
      end
      if is_words(cell) then
        out.raw(('<w:p><w:pPr><w:pStyle w:val="%s"/></w:pPr>'):format(style:gsub(" ", "")))
        out.cell(cell)
        out.raw("</w:p>")
      else
        blocks:insert(pandoc.RawBlock("openxml", out.take()))
        blocks:insert(pandoc.Div(pandoc.Para(cell), { ["custom-style"] = style }))
      end
      out.raw("</w:tc>")
    end
    out.raw("</w:tr>")
  end
  blocks:insert(pandoc.RawBlock("openxml", out.take() .. "</w:tbl>"))
  return blocks
end

-- A table too wide for the page is set in parts, each of which repeats the columns that name the rows.
local function paged(rows, numeric, set)
  local widths, size, lines = measure(rows, numeric)
  if widths then return pandoc.Blocks(set(rows, numeric, widths, size, lines)) end
  local stub = (numeric[1] or numeric[2] or #numeric < 4) and 1 or 2
  local middle = (stub + #numeric + 1) // 2
  local function part(first, last)
    local function chosen(values) return pandoc.List(values):filter(function(_, c) return c <= stub or (first <= c and c <= last) end) end
    return paged(rows:map(chosen), chosen(numeric), set)
  end
  local left = part(stub + 1, middle)
  local right = part(middle + 1, #numeric)
  if FORMAT == "docx" then left:insert(pandoc.RawBlock("openxml", "<w:p/>")) end
  return left .. right
end

local function is_simple(tbl)
  local simple = #tbl.head.rows == 1 and #tbl.foot.rows == 0 and #tbl.caption.long == 0
  for _, body in ipairs(tbl.bodies) do
    for _, row in ipairs(body.body) do simple = simple and #row.cells == #tbl.colspecs end
  end
  return simple and #tbl.head.rows[1].cells == #tbl.colspecs
end

function Div(div)
  local tbl = div.content[1]
  if not (div.identifier:find("^s?tbl%-") and tbl and tbl.t == "Table" and is_simple(tbl)) then return nil end
  local rows = rows_of(tbl)
  local numeric = pandoc.List(tbl.colspecs):map(function(spec) return spec[1] == "AlignRight" end)
  local block = tbl
  if FORMAT:find("html") then block = html(rows, numeric)
  elseif FORMAT == "typst" then block = paged(rows, numeric, typst)
  elseif FORMAT == "docx" then block = paged(rows, numeric, word) end
  div.content[1] = pandoc.Div(block, { class = "report-grid" })
  return div
end
