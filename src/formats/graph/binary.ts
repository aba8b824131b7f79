import { InputError } from '../../core/errors.ts';
import { getExtension } from './catalog.ts';

const PICKLE_MESSAGE =
  'This is a Python pickle, which is never opened, since it can run code. In Python, load it and save the graph as text: open("graph.txt", "w").write(str(graph))';

/** Unsupported binary formats: extension pattern, magic bytes (as Latin-1) and an error message with the remedy. */
const BINARY_FORMATS: [RegExp, string[], string][] = [
  [/^\.(zkl|pkl|pickle|gpickle)$/, ['\x80\x02', '\x80\x03', '\x80\x04', '\x80\x05', 'x\x9c', 'x\xda'], PICKLE_MESSAGE],
  [
    /^\.np[yz]$/,
    ['\x93NUMPY'],
    'This is a NumPy file. Save the matrix as text: numpy.savetxt("graph.csv", matrix, delimiter=",")',
  ],
  [/^\.(rds|rdata|rda)$/, [], 'This is an R data file. Save the matrix as text: write.csv(matrix, "graph.csv")'],
  [
    /^\.mat$/,
    ['MATLAB 5', 'MATLAB 7'],
    'This is a MATLAB file. Save the matrix as text: writematrix(matrix, "graph.csv")',
  ],
  [/^\.(xlsx?|ods)$/, ['PK\x03\x04'], 'This is a workbook or a zip archive. Save the sheet with the graph as CSV.'],
  [/^\.gz$/, ['\x1f\x8b'], 'This file is compressed. Decompress it, or pipe it in: gunzip -c FILE | msl solve -'],
];

export function rejectBinaryFormats(bytes: Uint8Array, file = ''): void {
  const magicBytes = String.fromCharCode(...bytes.subarray(0, 8));
  for (const [extensions, signatures, message] of BINARY_FORMATS) {
    if (extensions.test(getExtension(file)) || signatures.some((signature) => magicBytes.startsWith(signature))) {
      throw new InputError(message);
    }
  }
}
