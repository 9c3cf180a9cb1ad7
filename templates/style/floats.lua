-- Sets the captions, figures and notes of the floats that Quarto has numbered, in either style.

local NAMES = { fig = "Figure\u{A0}", tbl = "Table\u{A0}", sfig = "Figure\u{A0}S", stbl = "Table\u{A0}S" }
local apa, figures_later = false, false

local function quoted(text) return '"' .. text:gsub('[\\"]', "\\%0") .. '"' end
local function attribute(text) return (text:gsub('[&<>"]', function(c) return "&#" .. c:byte() .. ";" end)) end
local function styled(name, inlines) return pandoc.Div(pandoc.Para(inlines), { ["custom-style"] = name }) end

local function as_blocks(content)
  if content == nil then return pandoc.Blocks({}) end
  return pandoc.Blocks(pandoc.utils.type(content) == "Block" and { content } or content)
end

local function picture(image)
  local alt = image.attributes["fig-alt"] or image.attributes.alt or pandoc.utils.stringify(image.caption)
  local file = image.src
  local ours = file:find("^figures/[%w_-]+%.svg$") and not image.attributes.width
  if ours and FORMAT == "typst" then
    -- At the size it was drawn, so that its type keeps its size.
    local svg = assert(io.open(file, "rb"))
    local width = svg:read(2000):match('<svg[^>]- width="([%d.]+pt)"')
    svg:close()
    if width then return pandoc.RawInline("typst", ("#report-image(%s, %s, %s)"):format(quoted(file), width, quoted(alt))) end
  elseif ours and figures_later then
    return pandoc.RawInline("html", ('<img data-figure="%s" alt="%s">'):format(file, attribute(alt)))
  end
  -- Word takes its alternative text from the caption field.
  image.caption, image.attributes["fig-alt"] = { pandoc.Str(alt) }, nil
  return image
end

local function take_apart(float, prefix)
  local parts = { id = float.identifier, is_table = prefix:find("tbl") ~= nil, body = pandoc.Blocks({}) }
  parts.label = NAMES[prefix] .. float.order.order
  parts.title = pandoc.utils.blocks_to_inlines(as_blocks(float.caption_long))
  as_blocks(float.content):walk({
    Div = function(div)
      if not div.classes:includes("float-note") then return nil end
      parts.note = pandoc.utils.blocks_to_inlines(div.content)
    end,
  })
  parts.body = as_blocks(float.content):walk({
    Image = picture,
    Div = function(div)
      if div.classes:includes("float-note") then return {} end
      if div.classes:includes("report-grid") then return div.content end
    end,
  })
  return parts
end

-- The lines above and below the body, as { style name, inlines } pairs.
local function captions(parts)
  local note = parts.note and pandoc.Inlines({ pandoc.Emph("Note."), pandoc.Space() }) .. parts.note
  local below = note and { { "Float Note", note } } or {}
  if apa then
    return { { "Float Number", { pandoc.Strong(pandoc.Str(parts.label)) } }, { "Float Title", { pandoc.Emph(parts.title) } } }, below
  end
  local caption = pandoc.Inlines({ pandoc.Strong(pandoc.Str(parts.label .. ".")), pandoc.Space(), pandoc.Emph(parts.title) })
  if parts.is_table then return { { "Table Caption", caption } }, below end
  if parts.note then
    if not pandoc.utils.stringify(parts.title):find("[.?!]$") then caption:insert(pandoc.Emph(".")) end
    caption:extend({ pandoc.Space() }):extend(parts.note)
  end
  return {}, { { "Image Caption", caption } }
end

local function class_of(line) return (line[1]:lower():gsub(" ", "-")) end

local function html(parts, above, below)
  local function paragraphs(lines)
    return pandoc.List(lines):map(function(line) return pandoc.Div(pandoc.Plain(line[2]), { class = class_of(line) }) end)
  end
  local function raw(text) return pandoc.Blocks({ pandoc.RawBlock("html", text) }) end
  local function caption(lines) return raw("<figcaption>") .. paragraphs(lines) .. raw("</figcaption>") end
  -- A tap shows the figure at full size. A checkbox does that without scripts, which previews do not run.
  if not parts.is_table then
    parts.body = raw('<label class="figure-zoom"><input type="checkbox" aria-label="Show at full size">') .. parts.body .. raw("</label>")
  end
  local inside = #above > 0 and caption(above) .. parts.body .. paragraphs(below) or parts.body .. caption(below)
  return raw(('<figure id="%s" class="report-float">'):format(attribute(parts.id))) .. inside .. raw("</figure>")
end

local function typst(parts, above, below)
  local function raw(text) return pandoc.Inlines({ pandoc.RawInline("typst", text) }) end
  local function lines(list)
    local inlines = pandoc.Inlines({})
    for _, line in ipairs(list) do inlines:extend(raw("#" .. class_of(line) .. "[") .. pandoc.Inlines(line[2]) .. raw("]")) end
    return inlines
  end
  local opening = ("#report-float(%s, %s, %s)["):format(
    quoted(parts.id), quoted(parts.label), quoted(parts.is_table and "table" or "figure"))
  return pandoc.Blocks({ pandoc.Plain(raw(opening) .. lines(above) .. raw("][")) })
    .. parts.body
    .. pandoc.Blocks({ pandoc.Plain(raw("][") .. lines(below) .. raw("]")) })
end

local function word(parts, above, below)
  local blocks = pandoc.Blocks({})
  for _, line in ipairs(above) do blocks:insert(styled(line[1], line[2])) end
  if parts.is_table then
    blocks:extend(parts.body)
  else
    blocks:insert(styled(#below > 0 and "Captioned Figure" or "Figure", pandoc.utils.blocks_to_inlines(parts.body)))
  end
  for _, line in ipairs(below) do blocks:insert(styled(line[1], line[2])) end
  if parts.is_table and #below == 0 then blocks:insert(styled("Table Text", { pandoc.Str("\u{A0}") })) end
  return pandoc.Div(blocks, { id = parts.id })
end

local function float(node)
  local prefix = node.identifier:match("^(%a+)%-")
  local set = FORMAT:find("html") and html or FORMAT == "typst" and typst or FORMAT == "docx" and word
  if not (set and NAMES[prefix]) or node.parent_id or node.has_subfloats then return nil end
  local parts = take_apart(node, prefix)
  local above, below = captions(parts)
  return set(parts, above, below)
end

local function alert(div)
  if not div.classes:includes("report-alert") then return nil end
  if FORMAT == "typst" then
    return pandoc.Blocks({ pandoc.RawBlock("typst", "#report-alert[") }) .. div.content .. { pandoc.RawBlock("typst", "]") }
  end
  if FORMAT == "docx" then div.attributes["custom-style"] = "Alert" else div.attributes.role = "note" end
  return div
end

local function settings(meta)
  apa = pandoc.utils.stringify(meta["report-style"] or "") == "apa"
  figures_later = meta["figures-later"] == true
end

return { { Meta = settings }, { FloatRefTarget = float, Div = alert } }
