const http = require("node:http");
const https = require("node:https");

/**
 * Requests a URL and throws the reply away. Any status is a success.
 * @param {string} url
 * @param {(error?: Error) => void} callback
 * @returns {() => void} aborts it, with no callback
 */
function httpGet(url, callback) {
  let isOver = false;
  /** @param {Error} [error] */
  const finish = (error) => {
    if (isOver) return;
    isOver = true;
    callback(error);
  };
  const request = (/^https/i.test(url) ? https : http)
    .get(url, (reply) => reply.on("error", finish).on("end", finish).resume())
    .on("error", finish);
  return () => {
    if (!isOver) request.destroy();
    isOver = true;
  };
}

/** @param {() => void} abort */
const abortRequest = (abort) => abort();
