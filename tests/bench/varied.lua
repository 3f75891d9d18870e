-- A wrk script that appends unique whitespace to each body, so that no server can reuse a compiled job.
local text, count = nil, 0

function init(args)
  text = assert(io.open(args[1], "rb")):read("*a")
end

function request()
  count = count + 1
  local suffix = string.format("%o", count):gsub(".", function(digit) return (" "):rep(digit) .. "\t" end)
  return wrk.format("POST", nil, nil, text .. suffix)
end
