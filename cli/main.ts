#!/usr/bin/env node
import { Command } from 'commander';
import { VERSION } from '../server/version.ts';
import { addBackup } from './backup.ts';
import { acceptGenkitArguments } from './common/app-options.ts';
import { reportFailure } from './common/failure.ts';
import { addDatasetConvert } from './dataset-convert.ts';
import { addDatasetExport } from './dataset-export.ts';
import { addDatasetImport } from './dataset-import.ts';
import { addDatasetSynthesize } from './dataset-synthesize.ts';
import { addDemo } from './demo.ts';
import { addEvalCompare } from './eval-compare.ts';
import { addEvalExtractData } from './eval-extract-data.ts';
import { addEvalFlow } from './eval-flow.ts';
import { addEvalRun } from './eval-run.ts';
import { addFlowBatchRun } from './flow-batch-run.ts';
import { addFlowRun } from './flow-run.ts';
import { addKeysCreate } from './keys-create.ts';
import { addKeysList } from './keys-list.ts';
import { addKeysRevoke } from './keys-revoke.ts';
import { addMetricsList } from './metrics-list.ts';
import { addRestore } from './restore.ts';
import { addServe } from './serve.ts';
import { addTracesDelete } from './traces-delete.ts';
import { addTracesReprocess } from './traces-reprocess.ts';

// Each command imports what it needs only when it runs, so that `--help` is instant.
const COMMANDS = [
  addServe,
  addDemo,
  addFlowRun,
  addFlowBatchRun,
  addEvalExtractData,
  addEvalRun,
  addEvalFlow,
  addEvalCompare,
  addMetricsList,
  addTracesReprocess,
  addTracesDelete,
  addDatasetConvert,
  addDatasetImport,
  addDatasetExport,
  addDatasetSynthesize,
  addKeysCreate,
  addKeysList,
  addKeysRevoke,
  addBackup,
  addRestore,
];

const program = new Command('tracegrade')
  .description('Reconstructs and scores the OpenTelemetry traces of LLM applications')
  .version(VERSION);
for (const add of COMMANDS) add(program);
await program.parseAsync(acceptGenkitArguments(program, process.argv)).catch(reportFailure);
