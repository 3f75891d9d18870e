// Measures the CPU use of an idle server, and its memory per idle connection.
import { once } from "node:events";
import net from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { describeLoopscope, PORT, startTable, formatVerdict, withServer } from "./harness.mjs";

const CONNECTION_COUNT = 10000;
const IDLE_MS = 5000;
const REQUEST = 'POST /jobs HTTP/1.1\r\nHost: localhost\r\nContent-Length: 12\r\n\r\n{"steps":[]}';

async function openIdleConnection() {
  const socket = net.connect(PORT, "127.0.0.1").on("error", () => {});
  socket.write(REQUEST);
  await once(socket, "data");
  return socket;
}

async function measureIdleCost({ getPreciseCpuUs, getResidentBytes }) {
  await sleep(1000);
  const cpuBefore = getPreciseCpuUs();
  await sleep(IDLE_MS);
  const percent = ((getPreciseCpuUs() - cpuBefore) / 1000 / IDLE_MS) * 100;
  const bytesBefore = getResidentBytes();
  const sockets = [];
  while (sockets.length < CONNECTION_COUNT) sockets.push(...(await Promise.all(Array.from({ length: 100 }, openIdleConnection))));
  const bytes = (getResidentBytes() - bytesBefore) / CONNECTION_COUNT;
  sockets.forEach((socket) => socket.resetAndDestroy());
  return { percent, bytes };
}

export async function benchmarkIdle({ server, peers }) {
  const printRow = startTable("Idle servers", "server", "% of a core", "bytes for each of 10,000 connections", "target");
  for (const candidate of [...peers, describeLoopscope(server)]) {
    const { percent, bytes } = await withServer(candidate, measureIdleCost);
    const target = `0.1%: ${formatVerdict(percent < 0.1)}; 2 KB: ${formatVerdict(bytes <= 2000)}`;
    printRow(candidate.name, percent.toFixed(3), bytes.toFixed(0), peers.includes(candidate) ? "" : target);
  }
}
