-- wrk's requests. Visits are prepared ahead, so that wrk is not what is measured.

---@type string[]
local agents = {
  "Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/%d.0.0.0 Safari/537.36",
  "Mozilla/5.0 (Macintosh; Intel Mac OS X 10_15_7) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/%d.0.0.0 Safari/537.36",
  "Mozilla/5.0 (Linux; Android 10; K) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/%d.0.0.0 Mobile Safari/537.36",
  "Mozilla/5.0 (iPhone; CPU iPhone OS 18_5 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) CriOS/%d.0.0.0 Mobile/15E148 Safari/604.1",
  "Mozilla/5.0 (iPhone; CPU iPhone OS 18_5 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) Version/18.5 Mobile/15E148 Safari/604.1",
  "Mozilla/5.0 (X11; Linux x86_64; rv:%d.0) Gecko/20100101 Firefox/%d.0",
}
---@type string[]
local languages = { "en-US,en;q=0.9", "de-DE,de;q=0.9,en;q=0.8", "zh-CN,zh;q=0.9", "es-ES,es;q=0.9" }
---@type string[]
local prepared = {}
---@type string[]
local keys = {}
-- Each prepared request is another visitor.
local visitors = 200000
-- Zipf's keys are too many to prepare, so each is put before a prepared rest of a request.
local joined = false
local sent = 0
-- No run repeats the URLs or the visitors of another.
local began = os.time() % 1e6 * 1e6
math.randomseed(os.time())
---@type string?
local strategy

---@param key string
---@param close boolean
---@return string
local function visit(key, close)
  local version = math.random(132, 141)
  return wrk.format("GET", "/" .. key, {
    ["User-Agent"] = agents[math.random(#agents)]:format(version, version),
    ["Accept-Language"] = languages[math.random(#languages)],
    ["Referer"] = math.random(2) == 1 and ("https://site%d.example/"):format(math.random(50)) or nil,
    ["X-Forwarded-For"] = ("10.%d.%d.%d"):format(math.random(255), math.random(255), math.random(255)),
    ["Connection"] = close and "close" or nil,
  })
end

---@param args string[] The traffic, the file of keys, the token and the strategy.
local function prepare(args)
  if args[1] == "create" then
    strategy, wrk.headers.Authorization = args[4], "Bearer " .. args[3]
    return
  end
  for key in io.lines(args[2]) do keys[#keys + 1] = key end
  joined = args[1] == "zipf"
  for i = 1, joined and 4099 or math.max(2 * #keys, visitors) do
    local key = joined and "" or keys[i % #keys + 1]
    prepared[i] = visit(args[1] == "unknown" and key:sub(1, 3) .. "-" .. i or key, args[1] == "reconnect")
    local other = math.random(i)
    prepared[i], prepared[other] = prepared[other], prepared[i]
  end
  collectgarbage("stop")
end

---@param args string[]
function init(args)
  prepare(args)
  print("READY")
  io.flush()
end

---@return string
function request()
  sent = sent + 1
  if strategy then
    local url = ("https://shop.example.com/products/summer/%012d?utm_source=newsletter&utm_medium=email&ref=abc"):format(began + sent)
    return wrk.format("POST", "/api/v1/links", nil, ('{"url":"%s","strategy":"%s"}'):format(url, strategy))
  end
  local next = prepared[sent % #prepared + 1]
  return joined and "GET /" .. keys[sent % #keys + 1] .. next:sub(6) or next
end

---@param summary { requests: integer, duration: integer, errors: table<string, integer> }
---@param latency { percentile: fun(self, p: number): integer }
function done(summary, latency)
  local e = summary.errors
  print("RESULT", summary.requests, e.status, e.connect + e.read + e.write + e.timeout, summary.duration, latency:percentile(99))
end
