-- Stores a value, and drops the oldest values that no longer fit the limits.
local key, index = KEYS[1], KEYS[2]
local record, age, most_bytes, most_values = ARGV[1], tonumber(ARGV[2]), tonumber(ARGV[3]), tonumber(ARGV[4])

-- The store's clock is the only one that all replicas agree on.
local time = redis.call('TIME')
local now = time[1] * 1000 + time[2] / 1000

redis.call('SET', key, record, 'PX', age)
redis.call('ZREMRANGEBYSCORE', index, '-inf', now)
redis.call('ZADD', index, now + age, #record .. ' ' .. key)
redis.call('PEXPIRE', index, math.max(age, redis.call('PTTL', index)))

-- Adding up the sizes each time is quick for a few thousand values, and unlike a counter it can't drift.
local bytes = 0
for place, entry in ipairs(redis.call('ZREVRANGE', index, 0, -1)) do
  local size, value_key = string.match(entry, '^(%d+) (.+)$')
  bytes = bytes + size
  if bytes > most_bytes or place > most_values then
    redis.call('DEL', value_key)
    redis.call('ZREM', index, entry)
  end
end
