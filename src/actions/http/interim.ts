import { maxHeaderSize } from 'node:http';
import type { Socket } from 'node:net';
import type { buildConnector } from 'undici';

const EMPTY = Buffer.alloc(0);
/** Matches every 1xx status except 101, which no final response follows. */
const INTERIM = /^HTTP\/1\.\d 1(?!01)\d\d/;
const STATUS_END = 'HTTP/1.1 100'.length;

/** Drops 1xx responses. A server may send 100 Continue unasked, and undici would then always drop the connection. */
export function skippingInterimResponses(connect: buildConnector.connector): buildConnector.connector {
  return (options, callback) =>
    connect(options, (...result) => {
      if (result[1]) skipOn(result[1]);
      callback(...result);
    });
}

/** A request is written in one go and never pipelined, so what arrives after a write is the start of a response. */
function skipOn(socket: Socket): void {
  const [write, push] = [socket.write.bind(socket), socket.push.bind(socket)];
  let held: Buffer | undefined;
  socket.write = ((...args: Parameters<typeof write>) => {
    held ??= EMPTY;
    return write(...args);
  }) as typeof write;
  socket.push = (chunk: Buffer | null): boolean => {
    if (!held || !chunk) return push(chunk);
    const rest = afterInterim(held.length === 0 ? chunk : Buffer.concat([held, chunk]));
    const incomplete = rest.length < STATUS_END || (isInterim(rest) && rest.length <= maxHeaderSize);
    held = incomplete ? rest : undefined;
    return incomplete || push(rest);
  };
}

function isInterim(bytes: Buffer): boolean {
  return INTERIM.test(bytes.toString('latin1', 0, STATUS_END));
}

function afterInterim(bytes: Buffer): Buffer {
  let rest = bytes;
  while (isInterim(rest) && rest.includes('\r\n\r\n')) rest = rest.subarray(rest.indexOf('\r\n\r\n') + 4);
  return rest;
}
