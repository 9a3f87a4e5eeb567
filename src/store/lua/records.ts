/** Reads and saves records with their indexes. The line is described in `format/record.ts`. */
export const RECORDS = /* lua */ `
local records = {}
local RECORD = '^' .. ('([^\\t]*)\\t'):rep(11) .. '(.*)$'

local function nameOf(id) return id:sub(1, id:find('@', 1, true) - 1) end

-- Indexes are sorted by their members' text, so an instant always takes 13 digits.
local function stamp(instant)
  local digits = text[instant]
  return #digits == 13 and digits or ('0'):rep(13 - #digits) .. digits
end

local function parseRecord(id, line)
  if not line then return false end
  local kind, at, count, revision, claim, startedAt, finishedAt, tags, origin, detail, note, output = line:match(RECORD)
  if not kind or not tonumber(at) or not tonumber(count) then return false end
  return { id = id, name = nameOf(id), kind = kind, at = at, count = count, revision = revision, claim = claim,
    startedAt = startedAt, finishedAt = finishedAt, tags = tags, origin = origin, detail = detail, note = note,
    output = output, storedKind = kind, storedAt = at, storedBytes = #output, changed = false }
end

local function formatRecord(r)
  return r.kind .. '\\t' .. r.at .. '\\t' .. r.count .. '\\t' .. r.revision .. '\\t' .. r.claim .. '\\t' .. r.startedAt .. '\\t'
    .. r.finishedAt .. '\\t' .. r.tags .. '\\t' .. r.origin .. '\\t' .. r.detail .. '\\t' .. r.note .. '\\t' .. r.output
end

local function loadRecords(ids)
  for i, line in ipairs(fetch('records', ids)) do records[ids[i]] = parseRecord(ids[i], line) end
end

local function recordOf(id)
  if records[id] == nil then loadRecords({ id }) end
  return records[id]
end

-- 'of' gives the id, the schedule's name, revision and tags, and the origin if there is one.
local function newRecord(of, kind, at)
  local record = { id = of.id, name = of.name, kind = kind, at = stamp(at), count = '1', revision = text[of.revision],
    claim = '', startedAt = '', finishedAt = '', tags = of.tags or '', origin = of.origin or '', detail = '', note = '',
    output = '', storedBytes = 0, changed = true }
  records[of.id] = record
  return record
end

local function removeRecord(record) record.changed, record.removed = true, true end

local outcomes = setmetatable({}, { __index = function(known, kind)
  known[kind] = kind:match('/(%l+)') or 'unreadable'
  return known[kind]
end })
local function outcomeOf(record) return outcomes[record.kind] end
local function isOpen(record) return outcomeOf(record) == 'pending' or outcomeOf(record) == 'running' end
local function isFailure(kind) return kind ~= nil and kind:find('/.*/') ~= nil end

local function index(command, key, member)
  if command == 'ZADD' then write(command, key, '0', member) else write(command, key, member) end
end

local function indexByKind(command, record, kind, at)
  local member = at .. record.id
  index(command, 'kind:' .. kind, member)
  if record.tags == '' then return end
  for tag in record.tags:gmatch('[^,]+') do index(command, 'kind:' .. kind .. '#' .. tag, member) end
end

-- A schedule's own indexes leave its name out, which keeps small ones in Redis's compact encoding.
local function indexBySchedule(key, record, from, to)
  if from == to then return end
  local suffix = record.id:sub(#record.name + 1)
  if from then index('ZREM', key .. record.name, from .. suffix) end
  if to then index('ZADD', key .. record.name, to .. suffix) end
end

local function saveRecords()
  local bytes = 0
  for id, record in pairs(records) do
    if record and record.changed then
      local kind, at = record.kind, record.at
      if record.removed then
        kind, at = nil, nil
        write('HDEL', 'records', id)
      else
        write('HSET', 'records', id, formatRecord(record))
      end
      if kind ~= record.storedKind or at ~= record.storedAt then
        if record.storedKind then indexByKind('ZREM', record, record.storedKind, record.storedAt) end
        if kind then indexByKind('ZADD', record, kind, at) end
        indexBySchedule('history:', record, record.storedAt, at)
        indexBySchedule('failures:', record, isFailure(record.storedKind) and record.storedAt, isFailure(kind) and at)
      end
      bytes = bytes + (kind and #record.output or 0) - record.storedBytes
    end
  end
  if bytes ~= 0 then call('HINCRBY', 'meta', 'outputBytes', text[bytes]) end
end
`;
