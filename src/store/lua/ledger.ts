import { SECOND } from '../../model/duration.ts';
import { RECORDS } from './records.ts';
import { STATES } from './states.ts';
import { WRITES } from './writes.ts';

/** Trimming waits this long after a finish, to stay out of a burst and to handle many records at once. */
const TRIM_DELAY = 5 * SECOND;

/** The only ways in which a cursor moves and an occurrence ends. Nothing is written until `commit`. */
export const LEDGER = /* lua */ `
${WRITES}${STATES}${RECORDS}
local toTrim, toRaise = {}, {}

local function finish(record, ending, finishedAt, count)
  record.kind = (record.kind:byte() == ('m'):byte() and 'manual/' or 'schedule/') .. ending.kind
  -- A lost occurrence keeps the output that it had reported.
  record.detail, record.output = ending.detail or '', ending.output or record.output
  record.finishedAt, record.changed = text[finishedAt], true
  toTrim[record.name] = true
  local state = stateOf(record.name)
  if not state then return end
  local event = judge(record.name, state, ending.bearing, count or 1)
  if event then toRaise[#toRaise + 1] = { event, record.name .. record.suffix } end
  if ending.tell then toRaise[#toRaise + 1] = { 'output', record.name .. record.suffix } end
  if ending.bearing == 'good' then state.succeededAt = math.max(state.succeededAt, tonumber(record.at)) end
end

-- 'open' counts a schedule's unfinished occurrences, for the overlap rule.
local function countOpen(name, change)
  local state = stateOf(name)
  if state then state.open, state.changed = math.max(state.open + change, 0), true end
end

-- A cursor passes instants only here, and only together with the record that stands for them.
local function advance(state, record, step)
  state.highest = math.max(state.highest, step.through or step.cursor)
  state.cursor, state.wall, state.changed = step.next or 0, step.wall or 0, true
  state.latest = record
end

local function latestRecord(name, state)
  if state.latest then return state.latest end
  local member = call('ZRANGE', 'history:' .. name, -1, -1)[1]
  return member and recordOf(name .. member:sub(14))
end

-- Records a stretch that does not run. One that continues the last record, for the same cause, joins it.
local function pass(name, state, step, ending)
  local through, count = step.through or step.cursor, step.count or 1
  local record = latestRecord(name, state)
  if record and record.kind == 'schedule/' .. ending.kind and record.detail == ending.detail and record.claim == ''
    and record.note == '' and record.revision == text[step.revision] and tonumber(record.at) == state.highest then
    local total = record.count + count
    record.count = (record.count == '0' or count == 0 or total > 10000) and '0' or text[total]
    record.at = stamp(through)
  else
    record = newRecord(name, step, 'schedule/pending', through)
    record.count = text[count]
  end
  advance(state, record, step)
  finish(record, ending, now, count == 0 and 10000 or count)
end

-- After a reset, what was due may have run, so it can be recorded as lost and as nothing else.
local function ignoresReset(step)
  return step.cursor <= tonumber(meta.resetThrough) and not (step.ending and step.ending.kind:find('^lost'))
end

local function commit()
  saveRecords()
  saveStates()
  flush()
  for _, event in ipairs(toRaise) do raise(event[1], event[2]) end
  local args, at = {}, text[now + ${TRIM_DELAY}]
  for name in pairs(toTrim) do args[#args + 1], args[#args + 2] = at, name end
  for first = 1, #args, MOST_ARGUMENTS do
    call('ZADD', 'trim', 'LT', unpack(args, first, math.min(first + MOST_ARGUMENTS - 1, #args)))
  end
end
`;
