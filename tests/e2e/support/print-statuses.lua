-- wrk script: POSTs the job passed after `--`, and prints the status of each response as it arrives.
function init(args)
  wrk.method = "POST"
  wrk.body = args[1]
end

function response(status)
  io.write(status, "\n")
  io.flush()
end
