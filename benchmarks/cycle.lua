-- For wrk: post each of a file's NUL-separated bodies in turn, so that consecutive requests differ.
local requests, at = {}, 0

function init(arguments)
  for body in io.open(arguments[1]):read("*a"):gmatch("%Z+") do
    requests[#requests + 1] = wrk.format("POST", nil, nil, body)
  end
end

function request()
  at = at % #requests + 1
  return requests[at]
end

function done(summary, latency)
  local e = summary.errors
  io.write(string.format('\n{"rate": %f, "median_us": %d, "errors": %d}\n',
    summary.requests / summary.duration * 1e6, latency:percentile(50),
    e.connect + e.read + e.write + e.status + e.timeout))
end
