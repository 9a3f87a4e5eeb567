-- Records, by id, and their indexes. Their fields are listed in format/lines.ts.
--
-- Guarantee: `save` keeps every index in step with the records, so no script writes an index by itself.

local db = require('lua.db')
local format = require('format')
local ids = require('lua.ids')
local lines = require('lua.lines')
local meta = require('lua.meta')
local values = require('lua.values')
local writes = require('lua.writes')

local records = {}

-- By id: what Redis has, and what this script has put in its place. False stands for no record.
local stored, changed = {}, {}

local parsed = values.memo(function(line) return line and lines.parse(format.RECORD, line) end)
local printed = values.memo(function(record) return lines.print(format.RECORD, record) end)

-- Reads many records in one command, so that `get` need not read them one by one.
function records.load(list)
  for i, line in ipairs(db.fetch('records', list)) do
    stored[list[i]] = parsed[line]
  end
end

-- False if there is no such record, or if it cannot be read.
function records.get(id)
  if changed[id] ~= nil then return changed[id] end
  if stored[id] == nil then records.load({ id }) end
  return stored[id]
end

-- How many later records may lie inside a stretch's span. An edit or a rewind can leave a record there.
local MOST_INSIDE_STRETCH = 3

-- The id of the scheduled record that covers an instant.
function records.findCovering(name, instant)
  local passed = 0
  -- A stretch is listed by its last instant. Its id has its first instant.
  local from = '[' .. ids.stamps[instant]
  repeat
    local members = db.call('ZRANGE', 'history:' .. name, from, '+', 'BYLEX', 'LIMIT', 0, 20)
    for _, member in ipairs(members) do
      local first = ids.instantOf(member)
      if first and first <= instant then return ids.idIn(member, name) end
      from, passed = '(' .. member, passed + (first and 1 or 0)
    end
  until #members == 0 or passed > MOST_INSIDE_STRETCH
end

-- The id of the record for an occurrence: the occurrence's own id, or the id of the stretch that covers its instant.
function records.find(id)
  if db.call('HEXISTS', 'records', id) == 1 then return id end
  local instant = ids.instantOf(id)
  return instant and records.findCovering((ids.split(id)), instant)
end

local BLANK = lines.parse(format.RECORD, format.RECORD.blank)

-- A record with these fields. The others are empty.
function records.new(fields) return values.with(BLANK, fields) end

-- If the id may already have a record, `get` it first, so that its old places in the indexes are known.
function records.set(id, record) changed[id] = record end

function records.update(id, changes) changed[id] = values.with(records.get(id), changes) end

function records.remove(id) changed[id] = false end

function records.line(id) return printed[records.get(id)] end

-- The id of the occurrence that an edit moved this record's work to, if it did.
function records.movedTo(record) return record.detail:match('^{"code":"changed".*"result":{"movedTo":"(.-)"') end

function records.isOpen(record) return record.outcome == 'pending' or record.outcome == 'running' end

-- The instance that claimed a record. A claim's token is the instance's id, a colon and a sequence number.
function records.claimantOf(record) return record.claim:match('^[^:]*') end

-- The key of the index of its category.
function records.categoryOf(record)
  return 'category:'
    .. record.trigger
    .. '/'
    .. record.outcome
    .. (record.failure ~= '' and '/' or '')
    .. record.failure
end

-- Where a record is listed. `shared` has the keys of the indexes that all schedules share. `own` has the key prefixes
-- of its schedule's own indexes.
local listingsByText = {}
local listings = values.memo(function(record)
  if not record then return { shared = {}, own = {} } end
  local category, isUnresolved = records.categoryOf(record), record.unresolved > 0
  local text = category .. (isUnresolved and '/unresolved#' or '#') .. record.tags
  if not listingsByText[text] then
    local shared = {}
    for _, key in ipairs({ category, isUnresolved and category .. '/unresolved' or nil }) do
      shared[key] = true
      for tag in record.tags:gmatch('[^,]+') do
        shared[key .. '#' .. tag] = true
      end
    end
    local own =
      { ['history:'] = true, ['failures:'] = record.failure ~= '' or nil, ['unresolved:'] = isUnresolved or nil }
    listingsByText[text] = { shared = shared, own = own }
  end
  return listingsByText[text]
end)

-- The index by which a stretch is found from any instant in it.
local function stretchesKey(id, record)
  local length = record.at - (ids.instantOf(id) or record.at)
  for _, most in ipairs(format.STRETCH_LENGTHS) do
    if length <= most then return 'stretches:' .. db.digits[most] end
  end
end

-- Writes to the indexes that list `record`, unless `other` has the very same entry there.
local function writeListings(id, record, other, writeShared, writeOwn)
  local listing, stamp = listings[record], ids.stamps[record.at]
  other = other and other.at == record.at and other
  local kept = listings[other]
  for key in pairs(listing.shared) do
    if not kept.shared[key] then writeShared(key, stamp .. id) end
  end
  for start in pairs(listing.own) do
    if not kept.own[start] then
      -- Without the name, a small index stays in Redis's compact encoding.
      local name, suffix = ids.split(id)
      writeOwn(start .. name, stamp .. suffix)
    end
  end
  if record.count ~= 1 and not (other and other.count ~= 1) then writeShared(stretchesKey(id, record), stamp .. id) end
end

-- Adds a record to all its indexes. A migration needs this, because the older format had fewer indexes.
function records.listAnew(id) writeListings(id, records.get(id), false, writes.list, writes.listOnce) end

-- Calls `visit` with the id, the old record and the new one. Either may be false.
function records.eachChanged(visit)
  for id, record in pairs(changed) do
    visit(id, stored[id] or false, record)
  end
end

function records.haveChanged() return next(changed) ~= nil end

function records.save()
  local outputBytes = meta.outputBytes
  for id, record in pairs(changed) do
    local old = stored[id] or false
    if record then
      writes.hset('records', id, printed[record])
      writeListings(id, record, old, writes.list, writes.listOnce)
      outputBytes = outputBytes + #record.output
    else
      writes.hdel('records', id)
    end
    if old then
      writeListings(id, old, record, writes.unlist, writes.unlistOnce)
      outputBytes = outputBytes - #old.output
    end
  end
  meta.outputBytes = outputBytes
end

return records
