import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { within } from '../../../src/process/deadline.ts';
import { startCronce } from '../../support/cronce.ts';
import { eventually, untilPast } from '../../support/wait.ts';

const TRAPS = fileURLToPath(new URL('traps.js', import.meta.url));

export const LEASE = 4000;
export const POINTS = ['before the claim', 'between claim and start', 'in mid-action', 'before settling'];
export const HARMS = ['SIGKILL', 'SIGSTOP', 'block'];

/** One place in a group of instances. Its process can be harmed, and replaced. */
export class Member {
  cronce;
  proxy;
  /** The end of its last freeze that outlasted a lease. */
  frozenLongUntil = 0;
  #scope;
  #options;

  constructor(scope, options, proxy) {
    this.#scope = scope;
    this.#options = { ...options, node: ['--import', TRAPS], stdio: ['ignore', 'pipe', 'pipe', 'ipc'] };
    this.proxy = proxy;
  }

  /** Tries again while Redis is away, as a supervisor would. */
  async start(options = {}) {
    this.cronce = await eventually(() => startCronce(this.#scope, { ...this.#options, ...options }), 45_000);
  }

  async restart(signal) {
    await this.#expect(`end on ${signal}`, this.cronce.stop(signal));
    await this.start();
  }

  /** A process that hangs or has crashed must fail the run with its log, and not leave it waiting. */
  async #expect(what, promise) {
    const done = promise.then(() => true);
    if (await within(90_000, done)) return;
    const { child, lines } = this.cronce;
    const state = child.exitCode ?? child.signalCode ?? 'alive';
    throw new Error(`an instance did not ${what} (${state}):\n${lines.slice(-30).join('\n')}`);
  }

  async #tell(message) {
    const { child } = this.cronce;
    const told = new Promise((resolve) => child.on('message', (reply) => reply === 'set' && resolve(true)));
    child.send(message, () => {});
    await this.#expect('answer', told);
  }

  setClock(skew) {
    return this.#tell({ skew });
  }

  /** Kills, freezes or blocks it when it next reaches a point, and then brings it back. False if it did not get there. */
  async harm(point, how, length) {
    const { child, exited } = this.cronce;
    const sprung = new Promise((resolve) =>
      child.on('message', (message) => message === 'sprung' && resolve(true)),
    );
    await this.#tell({ point, how, length });
    let hit = false;
    const marked = Promise.race([sprung, exited]).then(() => (hit = true));
    await Promise.race([marked, sleep(10_000, undefined, { ref: false })]);
    if (!hit) await Promise.race([marked, this.#tell({})]);
    child.removeAllListeners('message');
    if (!hit) return false;
    if (how !== 'SIGKILL' && length > LEASE) this.frozenLongUntil = Date.now() + length;
    if (how === 'SIGKILL') await this.restart('SIGKILL');
    else await untilPast(Date.now() + length).then(() => child.kill('SIGCONT'));
    return true;
  }
}
