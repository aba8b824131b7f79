import { once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { extname } from 'node:path';
import { InputError } from '../../core/errors.ts';
import { checkInteger } from '../../core/limits.ts';
import { stopOnSignals, stopSignal } from '../signals.ts';
import { print } from '../terminal.ts';

const LOOPBACK_ADDRESS = '127.0.0.1';
const CONTENT_TYPES: Record<string, string> = {
  '.html': 'text/html; charset=utf-8',
  '.css': 'text/css',
  '.js': 'text/javascript',
  '.wasm': 'application/wasm',
  '.txt': 'text/plain; charset=utf-8',
};

/** Loads the static files by URL path. Requests are looked up in this map and never reach the file system. */
function readStaticFiles(): Map<string, Buffer> {
  // The built command is in dist/, next to web/.
  const directory = new URL('web/', import.meta.url);
  const names = readdirSync(directory, { recursive: true, encoding: 'utf8' }).filter(
    (name) => extname(name) in CONTENT_TYPES,
  );
  return new Map(names.map((name) => [`/${name.replaceAll('\\', '/')}`, readFileSync(new URL(name, directory))]));
}

export async function runUi({ port = 0 }: { port?: number }): Promise<void> {
  checkInteger(port, 'The port', 0, 65535);
  const files = readStaticFiles();
  const server = createServer(({ url = '/' }, response) => {
    const path = url.split('?')[0].replace(/^\/$/, '/index.html');
    const body = files.get(path);
    response.writeHead(body ? 200 : 404, { 'Content-Type': CONTENT_TYPES[body ? extname(path) : '.txt'] });
    response.end(body ?? 'Not found');
  });
  try {
    await once(server.listen(port, LOOPBACK_ADDRESS), 'listening');
  } catch (error) {
    throw new InputError(
      `Cannot serve on port ${port} (${(error as Error).message}). Choose another port, or omit --port.`,
    );
  }
  stopOnSignals();
  await print(
    `Open http://${LOOPBACK_ADDRESS}:${(server.address() as AddressInfo).port}/ in a browser. Ctrl-C stops serving.\n`,
  );
  if (!stopSignal.aborted) await once(stopSignal, 'abort');
  server.close();
  server.closeAllConnections();
}
