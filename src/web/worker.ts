import { InputError } from '../core/errors.ts';
import type { Reply, Request } from './protocol.ts';
import { tasks } from './tasks.ts';

const postReply = (message: Reply): void => postMessage(message);
let controller = new AbortController();

addEventListener('message', async ({ data }: MessageEvent<Request>) => {
  if (data === 'abort') return controller.abort();
  controller = new AbortController();
  try {
    const output = await tasks[data.task](data.input as never, {
      runOptions: { signal: controller.signal, onProgress: (progress) => postReply({ progress }) },
      showInterim: (html) => postReply({ interim: html }),
    });
    postReply({ output });
  } catch (error) {
    if (!(error instanceof InputError)) console.error(error);
    postReply({ failure: error instanceof InputError ? error.message : `Internal error: ${error}` });
  }
});
