import { readdirSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { textOf } from '../../model/content.ts';
import type { EvalCase } from '../../model/eval-case.ts';
import { toolCallsOf } from '../../model/tool-calls.ts';
import { casesInFile, collect, DATASET_FIXTURES, fileOf, wordsOf } from '../../testing/datasets.ts';
import { readDataset } from './read.ts';
import { DATASET_FORMATS } from './write.ts';

function view(evalCase: EvalCase) {
  const [prompt, response, reference] = wordsOf(evalCase);
  return {
    prompt,
    response,
    reference,
    system: evalCase.system_instruction && textOf(evalCase.system_instruction),
    context: evalCase.context.map(({ text }) => text),
    conversation_history: evalCase.conversation_history.map((turn) => ({ role: turn.role, text: textOf(turn) })),
    tool_calls: toolCallsOf(evalCase.intermediate_events).map(({ name, args, result }) => ({
      name,
      args,
      result: result?.response,
    })),
  };
}

const folders = readdirSync(DATASET_FIXTURES).filter((name) => !name.includes('.'));

function read(folder: string): Promise<EvalCase[]> {
  const input = readdirSync(`${DATASET_FIXTURES}/${folder}`).find((name) => name.startsWith('input.'));
  return collect(readDataset(`${DATASET_FIXTURES}/${folder}/${input}`));
}

test.each(folders)('%s reads right', async (folder) => {
  const { rows } = JSON.parse(readFileSync(`${DATASET_FIXTURES}/${folder}/expected.json`, 'utf8'));
  expect((await read(folder)).map(view)).toMatchObject(rows.map((row: object) => ({ system: undefined, ...row })));
});

test.each(DATASET_FORMATS.map(({ name }) => name))(
  'every fixture says the same after a trip through %s',
  async (format) => {
    for (const folder of folders) {
      const cases = await read(folder);
      const expected = cases.map(view);
      // Gemini takes only an object as a tool's result.
      for (const call of format === 'gemini' ? expected.flatMap((row) => row.tool_calls) : []) {
        if (typeof call.result === 'string') call.result = { output: call.result };
      }
      expect((await casesInFile(await fileOf(cases, format))).map(view), folder).toEqual(expected);
    }
  },
);
