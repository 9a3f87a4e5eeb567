/** Reads and saves records with their indexes. The line is described in `format/record.ts`. */
export const RECORDS = /* lua */ `
local records = {}
local RECORD = '^' .. ('([^\\t]*)\\t'):rep(11) .. '(.*)$'

-- An id is a schedule's name and a suffix that starts with "@".
local function split(id)
  local at = id:find('@', 1, true)
  return id:sub(1, at - 1), id:sub(at)
end

-- Indexes are sorted by their members' text, so an instant always takes 13 digits.
local function stamp(instant)
  local digits = text[instant]
  return #digits == 13 and digits or ('0'):rep(13 - #digits) .. digits
end

-- A table has at most 16 fields, since a seventeenth would double what each costs.
local function parseRecord(id, line)
  if not line then return false end
  local kind, at, count, revision, claim, startedAt, finishedAt, tags, origin, detail, note, output = line:match(RECORD)
  if not kind or not tonumber(at) or not tonumber(count) then return false end
  local name, suffix = split(id)
  return { name = name, suffix = suffix, kind = kind, at = at, count = count, revision = revision, claim = claim,
    startedAt = startedAt, finishedAt = finishedAt, tags = tags, origin = origin, detail = detail, note = note,
    output = output, stored = { kind, at, #output }, changed = false }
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

-- 'of' gives the suffix, the schedule's revision and tags, and the origin if there is one.
local function newRecord(name, of, kind, at)
  local record = { name = name, suffix = of.suffix, kind = kind, at = stamp(at), count = '1', revision = text[of.revision],
    claim = '', startedAt = '', finishedAt = '', tags = of.tags or '', origin = of.origin or '', detail = '', note = '',
    output = '', stored = { nil, nil, 0 }, changed = true }
  records[name .. of.suffix] = record
  return record
end

local function removeRecord(record) record.changed = 'removed' end

local outcomes = setmetatable({}, { __index = function(known, kind)
  known[kind] = kind:match('/(%l+)') or 'unreadable'
  return known[kind]
end })
local function outcomeOf(record) return outcomes[record.kind] end
local function isOpen(record) return outcomeOf(record) == 'pending' or outcomeOf(record) == 'running' end
local function isFailure(kind) return kind ~= nil and kind:find('/.*/') ~= nil end

local function indexByKind(record, names, kind, at, score)
  local members = {}
  for i = 1, #names do members[i] = at .. names[i] .. record.suffix end
  writeMembers('kind:' .. kind, members, score)
  if record.tags == '' then return end
  for tag in record.tags:gmatch('[^,]+') do writeMembers('kind:' .. kind .. '#' .. tag, members, score) end
end

-- A schedule's own indexes leave its name out, which keeps small ones in Redis's compact encoding.
local function indexBySchedule(list, key, record, names, at)
  if not at then return end
  local size, member, start = #list, at .. record.suffix, PREFIX .. key
  for i = 1, #names do list[size + 2 * i - 1], list[size + 2 * i] = start .. names[i], member end
end

local function moveInSchedule(key, record, names, from, to)
  if from == to then return end
  indexBySchedule(scattered.ZREM, key, record, names, from)
  indexBySchedule(scattered.ZADD, key, record, names, to)
end

-- In a burst, records differ only in their schedule's name. One with 'twins' is saved under each of those names.
local function saveRecords()
  local bytes = 0
  for _, record in pairs(records) do
    if record and record.changed then
      local names, kept = record.twins or { record.name }, record.changed ~= 'removed'
      local kind, at, line = kept and record.kind or nil, kept and record.at or nil, kept and formatRecord(record) or nil
      local oldKind, oldAt, oldBytes = unpack(record.stored, 1, 3)
      for i = 1, #names do write(kept and 'HSET' or 'HDEL', 'records', names[i] .. record.suffix, line) end
      if kind ~= oldKind or at ~= oldAt then
        if oldKind then indexByKind(record, names, oldKind, oldAt) end
        if kind then indexByKind(record, names, kind, at, '0') end
        moveInSchedule('history:', record, names, oldAt, at)
        moveInSchedule('failures:', record, names, isFailure(oldKind) and oldAt, isFailure(kind) and at)
      end
      bytes = bytes + (kept and #record.output or 0) - oldBytes
    end
  end
  if bytes ~= 0 then call('HINCRBY', 'meta', 'outputBytes', text[bytes]) end
end
`;
