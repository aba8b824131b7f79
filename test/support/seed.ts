import * as fc from 'fast-check';

fc.configureGlobal({ seed: Number(process.env.TEST_SEED ?? 2015) });
