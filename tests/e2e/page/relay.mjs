// A TCP relay on loopback that simulates network failures.
import { once } from "node:events";
import net from "node:net";

export async function startTestRelay(t, server) {
  const connections = new Set();
  let isDisconnected = false;
  const listener = net.createServer((client) => {
    if (isDisconnected) return client.destroy();
    const upstream = net.connect(server.port, "127.0.0.1");
    const connection = { client, upstream, isStream: false };
    connections.add(connection);
    client.on("data", (bytes) => (connection.isStream ||= bytes.includes("GET /events")));
    for (const [from, to] of [[client, upstream], [upstream, client]]) {
      from.pipe(to);
      from.on("error", () => {}).on("close", () => (to.destroy(), connections.delete(connection)));
    }
  });
  await once(listener.listen(0, "127.0.0.1"), "listening");
  function disconnect() {
    isDisconnected = true;
    connections.forEach(({ client }) => client.destroy());
  }
  t.after(() => (disconnect(), listener.close()));
  const listEventStreams = () => [...connections].filter(({ isStream }) => isStream);
  return {
    url: `http://127.0.0.1:${listener.address().port}`,
    disconnect,
    reconnect: () => (isDisconnected = false),
    listEventStreams,
    // Keeps the current event streams open, but discards the data that the server sends on them.
    discardStreamData: () => listEventStreams().forEach(({ client, upstream }) => upstream.unpipe(client).resume()),
  };
}
