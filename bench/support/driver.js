// Load over HTTPS with kept-alive connections, as cheap for the sender as it can be.
import { randomInt } from 'node:crypto';
import { once } from 'node:events';
import { connect } from 'node:tls';
import { cpuSeconds } from './measure.js';

const SLICE_MS = 50;

export class Driver {
  answered = 0;
  #sockets = [];
  #requests;
  #sent = 0;

  /** `server` has the `pid` whose CPU is counted, and the `url` and `tls` options to reach it. Several reviews take turns. */
  static async open(server, path, reviews, connections = 8) {
    const driver = new Driver();
    const { hostname: host, port } = new URL(server.url);
    driver.pid = server.pid;
    driver.#requests = [reviews].flat().map((review) => {
      const body = JSON.stringify(review);
      const head = `POST ${path} HTTP/1.1\r\nhost: a\r\ncontent-type: application/json\r\ncontent-length: ${body.length}`;
      return Buffer.from(`${head}\r\n\r\n${body}`);
    });
    for (let index = 0; index < connections; index++) {
      const socket = connect({ host, port: Number(port), ...server.tls }).setEncoding('latin1');
      await once(socket, 'secureConnect');
      driver.#sockets.push(socket.setNoDelay());
    }
    return driver;
  }

  static openAll(servers, path, review, connections) {
    return Promise.all(servers.map((server) => Driver.open(server, path, review, connections)));
  }

  /** Sends until `isDone` says so. */
  run(isDone) {
    const next = () => this.#requests[this.#sent++ % this.#requests.length];
    const drive = (socket) =>
      new Promise((resolve, reject) => {
        let reply = '';
        const read = (text) => {
          reply += text;
          const bodyStart = reply.indexOf('\r\n\r\n') + 4;
          if (bodyStart < 4 || reply.length < bodyStart + Number(/content-length: (\d+)/i.exec(reply)[1])) return;
          if (!reply.includes('"allowed":true')) return reject(new Error(`not allowed: ${reply}`));
          this.lastBody = reply.slice(bodyStart);
          this.answered++;
          reply = '';
          if (isDone()) resolve(socket.off('data', read));
          else socket.write(next());
        };
        socket.on('data', read).write(next());
      });
    return Promise.all(this.#sockets.map(drive));
  }

  send(count) {
    const target = this.answered + count;
    return this.run(() => this.answered >= target);
  }

  /** The patch in the last answer. */
  get patch() {
    return JSON.parse(atob(JSON.parse(this.lastBody).response.patch));
  }

  close() {
    for (const socket of this.#sockets) socket.destroy();
  }
}

function shuffled(items) {
  const left = [...items];
  return items.map(() => left.splice(randomInt(left.length), 1)[0]);
}

async function alternate(drivers, seconds) {
  for (let slice = 0; slice < (seconds * 1000) / SLICE_MS; slice++) {
    // What ran just before affects a slice, so the order changes in each round.
    for (const driver of shuffled(drivers)) {
      const end = performance.now() + SLICE_MS;
      await driver.run(() => performance.now() > end);
    }
  }
}

/** The processes that have been warmed up. */
const warm = new Set();

/** The compiler's threads count as CPU time, and they finish after a number of requests, not of seconds. */
export function warmUp(drivers, requests = 20_000) {
  const cold = drivers.filter(({ pid }) => !warm.has(pid));
  for (const { pid } of cold) warm.add(pid);
  return Promise.all(cold.map((driver) => driver.send(requests)));
}

/**
 * Returns the requests per CPU-second of each driver's server. They take turns in short slices, since longer runs are too
 * noisy to compare. Each gets `seconds` in all, after half as long to warm up.
 */
export async function rates(drivers, seconds = 4) {
  await alternate(drivers, seconds / 2);
  const before = drivers.map(({ answered, pid }) => [answered, cpuSeconds(pid)]);
  await alternate(drivers, seconds);
  return drivers.map(
    ({ answered, pid }, index) => (answered - before[index][0]) / (cpuSeconds(pid) - before[index][1]),
  );
}

/**
 * Returns the mean rate of each group of drivers. Two processes of one program can differ by several percent, because
 * each compiles its code differently, so a close comparison needs a few of each.
 */
export async function meanRates(groups, seconds = 2) {
  await warmUp(groups.flat(), 40_000);
  const all = await rates(groups.flat(), seconds);
  return groups.map(({ length }) => all.splice(0, length).reduce((sum, rate) => sum + rate) / length);
}
