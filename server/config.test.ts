import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { scratchFolder } from '../testing/databases.ts';
import { loadConfig } from './config.ts';

const [OWN, GENKIT] = ['tracegrade.config.ts', 'genkit-tools.conf.js'];

function load(files, { named, from = '.' } = {}) {
  const root = scratchFolder();
  mkdirSync(join(root, from), { recursive: true });
  for (const [name, text] of Object.entries(files)) writeFileSync(join(root, name), text);
  return loadConfig(named, join(root, from));
}

const stepsOf = ({ extractorRules }, flow) =>
  Object.fromEntries(Object.entries(extractorRules.get(flow).fields).map(([field, rule]) => [field, rule.step]));

const GENKIT_RULES = `{ builder: { cmd: 'npm run build' }, evaluators: [
  { actionRef: '/flow/qa', extractors: { input: 'early', context: { outputOf: 'facts' } } },
  { flowName: 'qa', extractors: { input: { inputOf: 'late' } } },
  { extractors: { output: 'common', context: 'common' } },
] }`;

test.each([
  ['CommonJS', `module.exports = ${GENKIT_RULES}`, {}],
  ['CommonJS in a module package', `module.exports = ${GENKIT_RULES}`, { type: 'module' }],
  ['ESM', `export default ${GENKIT_RULES}`, { type: 'module' }],
  ['ESM saved on Windows', `\uFEFFexport default ${GENKIT_RULES}`.replaceAll('\n', '\r\n'), {}],
])("finds Genkit's config above the working directory: %s", async (_, source, manifest) => {
  const config = await load({ [GENKIT]: source, 'package.json': JSON.stringify(manifest) }, { from: 'src/flows' });
  expect(stepsOf(config, 'qa')).toEqual({ prompt: 'late', response: 'common', context: 'facts' });
  expect(stepsOf(config, '*')).toEqual({ response: 'common', context: 'common' });
});

test("our own rules win over Genkit's, field by field", async () => {
  const own = `export default { extractors: { qa: { prompt: 'own' } } }`;
  const config = await load({ [GENKIT]: `module.exports = ${GENKIT_RULES}`, [OWN]: own });
  expect(stepsOf(config, 'qa')).toEqual({ prompt: 'own', response: 'common', context: 'facts' });
});

test("Genkit's config can be the named one", async () => {
  const config = await load({ [GENKIT]: `module.exports = ${GENKIT_RULES}` }, { named: `../${GENKIT}`, from: 'src' });
  expect(stepsOf(config, 'qa').prompt).toBe('late');
});

test.each([
  [OWN, '{ extractor: {} }', /tracegrade.config.ts: .*"extractor"/],
  [OWN, '{ extractors: [] }', 'extractors: must be an object with a key for each flow'],
  [OWN, '{ extractors: { context: "step" } }', "extractors.context: must hold one flow's rules"],
  [OWN, '{ extractors: { qa: { contxt: "a" } } }', 'extractors.qa: unknown key contxt; use prompt'],
  [OWN, '{ extractors: { qa: { context: 7 } } }', 'extractors.qa.context: must be a step name'],
  [OWN, '{ extractors: { qa: { context: "" } } }', 'extractors.qa.context: must'],
  [OWN, '{ extractors: { qa: { context: { outputof: "a" } } } }', 'extractors.qa.context: must be a step name'],
  [OWN, '{ extractors: { qa: { context: { inputOf: "a", outputOf: "a" } } } }', 'extractors.qa.context: '],
  [OWN, '{ extractors: { qa: { input: "a", prompt: "b" } } }', 'extractors.qa.input: is another name for prompt'],
  [OWN, '{ extractors: { qa: { retrieverTools: "a" } } }', 'extractors.qa.retrieverTools: '],
  [OWN, '{ port: ', /cannot load .*tracegrade.config.ts/],
  [GENKIT, '{ evaluator: [] }', /genkit-tools.conf.js: .*"evaluator"/],
  [GENKIT, '{ evaluators: [{ extractors: { output: 1 } }] }', 'evaluators.0.extractors.output: must be'],
])('%s with %s fails, naming the key', async (name, source, message) => {
  await expect(load({ [name]: `export default ${source}` })).rejects.toThrow(message);
});

test('a config exported under a name is not silently ignored', async () => {
  await expect(load({ [OWN]: 'export const config = { port: 1 }' })).rejects.toThrow('"config"');
});
