import { z } from 'zod';
import { filterSchema } from '../filter.ts';
import { evalCaseSchema, jsonSchema, traceIdSchema } from '../schemas.ts';
import type { Route } from './route.ts';

export const datasetNameSchema = z
  .string()
  .max(100)
  .regex(/^[\p{L}\p{N}][\p{L}\p{M}\p{N}._ -]*$/u, 'must be letters, digits, spaces, ".", "_" and "-"');

const settingsSchema = z.strictObject({
  description: z.string().max(10_000),
  target: z.string().min(1).nullable().describe('A configured target, whose schemas every new example must fit'),
});

const datasetSchema = z
  .object({
    name: z.string(),
    type: z.enum(['flow', 'model']),
    ...settingsSchema.shape,
    version: z.int().describe('Each change to the examples makes the next. Version 0 is empty'),
    size: z.int(),
    createdMs: z.number(),
    updatedMs: z.number(),
  })
  .meta({ id: 'Dataset' });
export type Dataset = z.infer<typeof datasetSchema>;

const versionSchema = z
  .object({
    version: z.int(),
    size: z.int(),
    added: z.int(),
    changed: z.int(),
    removed: z.int(),
    createdMs: z.number(),
  })
  .meta({ id: 'DatasetVersion' });
export type DatasetVersion = z.infer<typeof versionSchema>;

const changeSchema = versionSchema
  .omit({ createdMs: true })
  .describe('The version after the change. One that changes nothing makes no version');
export type DatasetChange = z.infer<typeof changeSchema>;

const exampleSchema = z
  .object({
    id: z.string(),
    input: jsonSchema.optional().describe('What a flow is called with'),
    reference: jsonSchema.optional(),
    evalCase: evalCaseSchema,
  })
  .meta({ id: 'Example' });
export type Example = z.infer<typeof exampleSchema>;

const validationSchema = z
  .object({
    valid: z.boolean(),
    invalid: z.int().describe('Examples with a problem'),
    problems: z
      .array(
        z.object({
          id: z.string(),
          row: z.int().describe('From 1'),
          field: z.enum(['input', 'reference']),
          path: z.string().describe('Dotted, or `(root)`'),
          message: z.string(),
        }),
      )
      .describe('Up to 10,000'),
  })
  .meta({ id: 'Validation' });
/** A change that is refused for its examples is answered with this, beside `error`. */
export type Validation = z.infer<typeof validationSchema>;

export const MAX_INT = 2 ** 31 - 1;
export const wholeNumber = z.coerce.number().int().min(0).max(MAX_INT);
export const flag = z.stringbool().default(false);

const name = z.object({ name: z.string() });
const example = name.extend({ id: z.string() });
const version = wholeNumber.optional().describe('Default: the newest');
export const formatSchema = z.string().describe('cases, genkit, vertex, gemini, openai, csv or parquet');
const rows = z.array(jsonSchema).describe('Rows in any shape that a file may have, such as `{ input, reference }`');

export const DATASET_ROUTES = {
  listDatasets: {
    method: 'GET',
    path: '/api/datasets',
    summary: 'Stored datasets, the last changed first',
    role: 'read',
    response: z.object({ datasets: z.array(datasetSchema) }),
  },
  createDataset: {
    method: 'POST',
    path: '/api/datasets',
    summary: 'Create an empty dataset',
    role: 'review',
    body: settingsSchema.partial().extend({ name: datasetNameSchema, type: datasetSchema.shape.type.default('flow') }),
    response: datasetSchema,
  },
  getDataset: {
    method: 'GET',
    path: '/api/datasets/:name',
    summary: 'One dataset',
    role: 'read',
    params: name,
    response: datasetSchema,
  },
  updateDataset: {
    method: 'PATCH',
    path: '/api/datasets/:name',
    summary: "Change a dataset's description or validation target",
    role: 'review',
    params: name,
    body: settingsSchema.partial(),
    response: datasetSchema,
  },
  deleteDataset: {
    method: 'DELETE',
    path: '/api/datasets/:name',
    summary: 'Delete a dataset with all its versions. Its runs keep their rows',
    role: 'admin',
    params: name,
    response: z.object({}),
  },
  listDatasetVersions: {
    method: 'GET',
    path: '/api/datasets/:name/versions',
    summary: "A dataset's versions, newest first",
    role: 'read',
    params: name,
    response: z.object({ versions: z.array(versionSchema) }),
  },
  listExamples: {
    method: 'GET',
    path: '/api/datasets/:name/examples',
    summary: 'The examples of a version, in order',
    role: 'read',
    params: name,
    query: z.object({ version, limit: wholeNumber.min(1).max(1000).default(100), cursor: wholeNumber.optional() }),
    response: z.object({ version: z.int(), examples: z.array(exampleSchema), cursor: z.int().nullable() }),
  },
  addExamples: {
    method: 'POST',
    path: '/api/datasets/:name/examples',
    summary: 'Add examples. One with the id of a stored example takes its place',
    role: 'review',
    params: name,
    body: z.strictObject({ examples: rows }),
    response: changeSchema.extend({ ids: z.array(z.string()) }),
  },
  updateExample: {
    method: 'PATCH',
    path: '/api/datasets/:name/examples/:id',
    summary: "Change an example's input or reference. A null reference removes it",
    role: 'review',
    params: example,
    body: z.strictObject({ input: jsonSchema.optional(), reference: jsonSchema.optional() }),
    response: changeSchema,
  },
  deleteExample: {
    method: 'DELETE',
    path: '/api/datasets/:name/examples/:id',
    summary: 'Remove an example. Earlier versions keep it',
    role: 'review',
    params: example,
    response: changeSchema,
  },
  addTraces: {
    method: 'POST',
    path: '/api/datasets/:name/traces',
    summary: 'Copy traces into examples, by their ids or by a filter',
    role: 'review',
    params: name,
    body: z
      .strictObject({
        traceIds: z.array(traceIdSchema).min(1).max(10_000).optional(),
        filter: filterSchema.optional(),
        limit: z.int().min(1).max(MAX_INT).optional().describe("The newest so many of the filter's traces"),
        reference: jsonSchema.optional().describe('The right answer. Without it, traces added before stay as they are'),
      })
      .refine(({ traceIds, filter }) => !traceIds !== !filter, 'give either traceIds or filter'),
    response: changeSchema.extend({ skipped: z.int().describe('Traces with no prompt or input to run again') }),
  },
  uploadDataset: {
    method: 'POST',
    path: '/api/datasets/:name/upload',
    summary: 'Add all the rows of a file, or none. The body is the file itself. A missing dataset is created',
    role: 'review',
    params: z.object({ name: datasetNameSchema }),
    query: z.object({
      filename: z.string().max(300).optional().describe('For messages, and for its extension'),
      replace: flag.describe('The new version holds only these rows'),
      type: datasetSchema.shape.type.optional().describe('Of a dataset that is created. Default: flow'),
      target: z.string().optional().describe("Checks the rows against this target, which becomes the dataset's"),
    }),
    body: 'file',
    response: changeSchema,
  },
  downloadDataset: {
    method: 'GET',
    path: '/api/datasets/:name/download',
    summary: 'A version as a file',
    role: 'read',
    params: name,
    query: z.object({ version, format: formatSchema.default('cases') }),
    response: 'file',
  },
  validateDataset: {
    method: 'POST',
    path: '/api/datasets/:name/validate',
    summary: "Check the stored examples, or the given ones, against a target's schemas. Changes nothing",
    role: 'review',
    params: name,
    body: z.strictObject({
      examples: rows.optional(),
      target: z.string().optional().describe("Default: the dataset's"),
    }),
    response: validationSchema,
  },
} as const satisfies Record<string, Route>;
