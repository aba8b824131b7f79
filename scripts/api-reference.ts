// Writes docs/api.md from the declarations that the build has emitted, in which each statement starts a line.
import { readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';

const STATEMENT_PATTERN = /^(\/\*\*(?:(?!\*\/)[\s\S])*\*\/\n)?([a-z].*\n(?:[^a-z/].*\n)*)/gm;
const DECLARATION_PATTERN = /^(?:export )?(?:declare )?(?:abstract )?(function|const|class|interface|type) (\w+)/;
const MODULE_REFERENCE_PATTERN = /^(import|export) (?:type )?(?:\*|\{([^}]*)\}) from '(\.[^']*)\.ts'/;
const SECTIONS: [string, string[]][] = [
  ['Functions', ['function']],
  ['Errors and constants', ['class', 'const']],
  ['Types', ['interface', 'type']],
];

/** Opaque types: callers only pass them between functions, so their members are not documented. */
const OPAQUE_TYPES = ['CubeTask', 'CubeResult', 'Resample'];

interface Declaration {
  name: string;
  kind: string;
  comment: string;
  code: string;
  module: Module;
}

class Module {
  private static readonly cache = new Map<string, Module>();
  /** Maps each identifier in this module's scope to a resolver of its declaration. */
  readonly resolvers = new Map<string, () => Declaration | undefined>();
  readonly exportedNames = new Set<string>();

  static loadModule(path: string): Module {
    return Module.cache.getOrInsertComputed(path, () => new Module(path));
  }

  private constructor(path: string) {
    for (const [, comment = '', code] of readFileSync(`${path}.d.ts`, 'utf8').matchAll(STATEMENT_PATTERN)) {
      const [, kind, name] = DECLARATION_PATTERN.exec(code) ?? [];
      const [, keyword, specifierList, modulePath] = MODULE_REFERENCE_PATTERN.exec(code) ?? [];
      if (name)
        this.addDeclaration({
          name,
          kind: kind === 'const' && /^[a-z]/.test(name) ? 'function' : kind,
          comment,
          code,
          module: this,
        });
      else if (modulePath) this.addReferences(join(dirname(path), modulePath), specifierList, keyword === 'export');
    }
  }

  findDeclaration(name: string): Declaration | undefined {
    return this.resolvers.get(name)?.();
  }

  private addDeclaration(declaration: Declaration): void {
    const { name, code } = declaration;
    const previousOverload = this.findDeclaration(name);
    const strippedCode = code.replace(/^(export )?(declare )?/, '');
    if (previousOverload) previousOverload.code += strippedCode;
    else this.resolvers.set(name, () => declaration);
    declaration.code = strippedCode;
    if (code.startsWith('export')) this.exportedNames.add(name);
  }

  private addReferences(path: string, specifierList: string | undefined, isExport: boolean): void {
    for (const specifier of specifierList?.split(',') ?? Module.loadModule(path).exportedNames) {
      const [originalName, name = originalName] = specifier
        .trim()
        .replace(/^type /, '')
        .split(' as ');
      this.resolvers.set(name, () => {
        const declaration = Module.loadModule(path).findDeclaration(originalName);
        return declaration && name !== originalName
          ? { ...declaration, name, code: declaration.code.replaceAll(originalName, name) }
          : declaration;
      });
      if (isExport) this.exportedNames.add(name);
    }
  }
}

/** Returns the declarations that `code` references outside comments and strings. */
function findDependencies({ name, code, module }: Declaration): Declaration[] {
  if (OPAQUE_TYPES.includes(name)) return [];
  const identifiers = new Set(code.replace(/\/\*[\s\S]*?\*\/|'[^']*'/g, '').match(/\b[A-Z]\w+/g));
  return [...identifiers].flatMap((identifier) =>
    identifier === name ? [] : (module.findDeclaration(identifier) ?? []),
  );
}

function formatEntry(declaration: Declaration): string {
  const { name, comment, code } = declaration;
  const text = comment
    .replace(/^\/\*\*|\*\/\n$|^ \*(?!\/)/gm, '')
    .replace(/^ +| +$/gm, '')
    .trim();
  const links = findDependencies(declaration).map(
    (dependency) => `[\`${dependency.name}\`](#${dependency.name.toLowerCase()})`,
  );
  const parts = [
    `### ${name}`,
    text,
    `\`\`\`ts\n${code.replaceAll('    ', '  ')}\`\`\``,
    links.length > 0 && `See ${links.join(', ')}.`,
  ];
  return parts.filter(Boolean).join('\n\n');
}

const entryModule = Module.loadModule('dist/types/src/index');
const declarations = new Set([...entryModule.exportedNames].flatMap((name) => entryModule.findDeclaration(name) ?? []));
for (const declaration of declarations)
  for (const dependency of findDependencies(declaration)) declarations.add(dependency);
const sortedDeclarations = [...declarations].sort((a, b) => a.name.localeCompare(b.name, 'en'));
const sections = SECTIONS.flatMap(([title, kinds]) => [
  `## ${title}`,
  ...sortedDeclarations.filter(({ kind }) => kinds.includes(kind)).map(formatEntry),
]);
const introduction = `# API reference

Everything that the package exports, and the types that those name. [The library](library.md) shows how to use it.
\`npm run docs\` makes this page from the types: to change it, edit their comments.`;
writeFileSync('docs/api.md', `${[introduction, ...sections].join('\n\n')}\n`);
