-- A wrk script that posts the file named after `--` sixteen times in each write.
local batch

function init(args)
  local file = assert(io.open(args[1], "rb"))
  batch = string.rep(wrk.format("POST", nil, nil, file:read("*a")), 16)
  file:close()
end

function request()
  return batch
end
