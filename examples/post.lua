-- A wrk script that posts the job file named after `--`:
--   wrk -c64 -d10s -s examples/post.lua http://127.0.0.1:8080/jobs -- examples/order.json
function init(args)
  local path = assert(args[1], "name a job file after --")
  local file = assert(io.open(path, "rb"))
  wrk.method = "POST"
  wrk.headers["Content-Type"] = "application/json"
  wrk.body = file:read("*a")
  file:close()
end
