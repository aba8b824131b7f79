// Builds the Python wheel and the R source package, which share one bundle of the command. It needs only Node.
import { bundleCommand } from './bindings/bundle-command.ts';
import { listFunctions } from './bindings/functions.ts';
import { buildWheel } from './bindings/python.ts';
import { generateRPackage } from './bindings/r.ts';

const [functions, commandFiles] = [listFunctions(), await bundleCommand()];
console.log(`Python: pip install ${buildWheel(functions, commandFiles)}`);
console.log(`R: R CMD INSTALL ${generateRPackage(functions, commandFiles)}`);
