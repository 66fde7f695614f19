import { readUpload } from '../../evaluator/datasets/read.ts';
import { edited, exampleOf, newExamples } from '../../evaluator/runs/stored/examples.ts';
import { extract } from '../../evaluator/runs/stored/extract.ts';
import { describeProblems, type Validator, validatorFor } from '../../evaluator/runs/stored/validation.ts';
import type { DATASET_ROUTES, Dataset, DatasetChange } from '../../model/api/datasets.ts';
import { UserError } from '../../model/errors.ts';
import type { EvalCase } from '../../model/eval-case.ts';
import { changeDataset, type Draft } from '../../store/experiments/dataset-changes.ts';
import * as stored from '../../store/experiments/datasets.ts';
import type { Services } from '../services.ts';
import { downloadCases } from './download.ts';
import type { Handlers } from './mount.ts';

type Cases = AsyncIterable<EvalCase> | Iterable<EvalCase>;

export function datasetHandlers({ db, targets }: Services): Handlers<typeof DATASET_ROUTES> {
  const validator = async ({ type, target }: Pick<Dataset, 'type' | 'target'>): Promise<Validator> =>
    validatorFor(type, target === null ? {} : await targets.describe(target));

  /** Makes a version, unless an example that `edit` puts is not valid. */
  async function change(name: string, edit: (draft: Draft) => Promise<void>, target?: string): Promise<DatasetChange> {
    const check = await validator({ ...(await stored.getDataset(db, name)), ...(target && { target }) });
    return changeDataset(db, name, (draft) =>
      edit({ ...draft, put: (cases, options) => draft.put(allValid(cases, check), options) }),
    );
  }

  return {
    listDatasets: async () => ({ datasets: await stored.listDatasets(db) }),
    async createDataset({ body }) {
      await validator({ type: body.type, target: body.target ?? null });
      if (await stored.createDataset(db, body)) return stored.getDataset(db, body.name);
      throw new UserError(`there is already a dataset ${JSON.stringify(body.name)}`, 409);
    },
    getDataset: ({ params }) => stored.getDataset(db, params.name),
    async updateDataset({ params: { name }, body }) {
      if (body.target) await validator({ type: 'flow', target: body.target });
      await stored.updateDataset(db, name, body);
      return stored.getDataset(db, name);
    },
    deleteDataset: ({ params }) => stored.deleteDataset(db, params.name).then(() => ({})),
    listDatasetVersions: async ({ params }) => ({ versions: await stored.listVersions(db, params.name) }),
    async listExamples({ params, query }) {
      const snapshot = await stored.snapshotOf(db, params.name, query.version);
      const { items, cursor } = await stored.readExamples(db, snapshot, query);
      return { version: snapshot.version, examples: items.map(exampleOf), cursor };
    },
    async addExamples({ params, body }) {
      const cases = newExamples(body.examples);
      return { ...(await change(params.name, (draft) => draft.put(cases))), ids: cases.map(({ id }) => id) };
    },
    updateExample: ({ params: { name, id }, body }) =>
      change(name, async (draft) => draft.put([edited(await existing(draft, id), body)])),
    deleteExample: ({ params: { name, id } }) =>
      changeDataset(db, name, async (draft) => draft.remove((await existing(draft, id)).id)),
    async addTraces({ params, body: { traceIds, filter = {}, limit, reference } }) {
      const missing = new Set(traceIds);
      let skipped = 0;
      async function* cases(): AsyncIterable<EvalCase> {
        const selection = traceIds ? { traceIds: [...missing] } : { filter, limit };
        for await (const { reconstruction } of extract(db, selection)) {
          const { evalCase } = reconstruction;
          missing.delete(evalCase.id);
          if (evalCase.prompt === null && evalCase.input === undefined) skipped++;
          else yield edited(evalCase, { reference });
        }
        for (const traceId of missing) throw new UserError(`there is no settled trace ${traceId}`, 404);
      }
      const made = await change(params.name, (draft) => draft.put(cases(), { keepStored: reference === undefined }));
      return { ...made, skipped };
    },
    async uploadDataset({ params: { name }, query: { filename, replace, type, target }, body }, { req }) {
      if (req.header('content-type')?.startsWith('multipart/')) {
        throw new UserError('send the file itself as the body, not a multipart form', 415);
      }
      const created = await stored.createDataset(db, { name, type: type ?? 'flow' });
      const known = await stored.getDataset(db, name);
      if (type && type !== known.type) throw new UserError(`the dataset ${name} is of the type ${known.type}`, 409);
      try {
        const made = await change(
          name,
          (draft) => {
            if (replace) draft.clear();
            return draft.put(readUpload({ name: filename, bytes: body }));
          },
          target,
        );
        if (target) await stored.updateDataset(db, name, { target });
        return made;
      } catch (error) {
        if (created) await stored.deleteDataset(db, name, { unused: true });
        throw req.raw.signal.aborted ? new UserError('the upload was broken off') : error;
      }
    },
    async downloadDataset({ params: { name }, query }) {
      const snapshot = await stored.snapshotOf(db, name, query.version);
      return downloadCases(stored.allExamples(db, snapshot), query.format, { name: `${name}-v${snapshot.version}` });
    },
    async validateDataset({ params: { name }, body: { examples, target } }) {
      const dataset = await stored.getDataset(db, name);
      const check = await validator({ type: dataset.type, target: target ?? dataset.target });
      const cases = examples ? newExamples(examples) : stored.allExamples(db, await stored.snapshotOf(db, name));
      for await (const evalCase of cases) check.add(evalCase);
      return check.result;
    },
  };
}

async function existing(draft: Draft, id: string): Promise<EvalCase> {
  const evalCase = await draft.get(id);
  if (!evalCase) throw new UserError(`the dataset has no example ${JSON.stringify(id)}`, 404);
  return evalCase;
}

/** After a problem it reads on without yielding, to find them all. */
async function* allValid(cases: Cases, { add, result }: Validator): AsyncIterable<EvalCase> {
  for await (const evalCase of cases) if (add(evalCase)) yield evalCase;
  if (!result.valid) throw new UserError(describeProblems(result), 400, { details: result });
}
