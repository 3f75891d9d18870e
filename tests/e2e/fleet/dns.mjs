// A mock of a cluster's DNS on loopback. Like CoreDNS with two pods, it has two caches, and either may answer a query.
import dgram from "node:dgram";
import { once } from "node:events";

const [HEADER_BYTES, TYPE_A, NXDOMAIN] = [12, 1, 3];

// `resolveService` returns the current addresses for the first label of a name. Returns the DNS server's address.
export async function startDnsServer(t, cacheSeconds, resolveService) {
  const caches = [new Map(), new Map()];
  function resolveCached(label) {
    const cache = caches[Math.floor(Math.random() * caches.length)];
    if (!cache.has(label)) {
      cache.set(label, resolveService(label));
      setTimeout(() => cache.delete(label), cacheSeconds * 1000).unref();
    }
    return cache.get(label);
  }

  const socket = dgram.createSocket("udp4").on("message", (query, sender) => {
    const nameEnd = query.indexOf(0, HEADER_BYTES) + 1;
    const addresses = resolveCached(query.toString("ascii", HEADER_BYTES + 1, HEADER_BYTES + 1 + query[HEADER_BYTES]));
    const answers = query.readUInt16BE(nameEnd) === TYPE_A ? addresses : [];
    const header = [query[0], query[1], 0x84, addresses.length ? 0 : NXDOMAIN, 0, 1, 0, answers.length, 0, 0, 0, 0];
    const encodeRecord = (address) => [0xc0, HEADER_BYTES, 0, TYPE_A, 0, 1, 0, 0, 0, cacheSeconds, 0, 4, ...address.split(".")];
    const question = query.subarray(HEADER_BYTES, nameEnd + 4);
    socket.send(Buffer.from([...header, ...question, ...answers.flatMap(encodeRecord)]), sender.port, sender.address);
  });
  await once(socket.bind(0, "127.0.0.1"), "listening");
  t.after(() => socket.close());
  return `127.0.0.1:${socket.address().port}`;
}
