import { expect, test } from 'vitest';
import { servePage } from '../../scripts/browser.ts';
import { runMsl } from '../support/command.ts';

test('msl ui serves the page and nothing else, on the loopback address, until SIGINT', async () => {
  await using server = await servePage();
  const { url } = server;
  expect(new URL(url).hostname).toBe('127.0.0.1');
  expect(await (await fetch(url)).text()).toContain('<title>mesochronal</title>');
  expect((await fetch(`${url}assets/cadical.wasm`)).headers.get('content-type')).toBe('application/wasm');
  expect(await (await fetch(`${url}licenses.txt`)).text()).toMatch(/Armin Biere.*d3-force/s);
  for (const path of ['msl.js', '..%2fmsl.js', 'assets/']) expect((await fetch(url + path)).status).toBe(404);

  const secondRun = runMsl(['ui', '--port', new URL(url).port]);
  expect([secondRun.status, secondRun.stderr]).toEqual([2, expect.stringContaining('Choose another')]);
  expect(await server.stop()).toBe(0);
});

test('msl ui rejects a port above 65535', () => {
  expect(runMsl(['ui', '--port', '70000'])).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('from 0 to 65535'),
  });
});
