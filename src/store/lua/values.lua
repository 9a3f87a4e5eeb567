-- States and records are values: no script changes them in place. So the thousands of equal values in a burst can share
-- one table, and the work of parsing, updating and printing is done once.
--
-- Guarantee: no function here changes a table that somebody else holds.

local values = {}

-- A table whose entry for any key is `compute(key)`, computed once.
function values.memo(compute)
  return setmetatable({}, {
    __index = function(known, key)
      local value = compute(key)
      known[key] = value
      return value
    end,
  })
end

-- A value like `base`, but with some fields changed. `changes` must be a new table.
function values.with(base, changes) return setmetatable(changes, { __index = base }) end

-- The items in a text that separates them by commas.
function values.list(text)
  local items = {}
  for item in text:gmatch('[^,]+') do
    table.insert(items, item)
  end
  return items
end

return values
