#!/usr/bin/env node
import { Command } from 'commander';
import { VERSION } from '../server/version.ts';
import { addDatasetConvert } from './dataset-convert.ts';
import { addDatasetSynthesize } from './dataset-synthesize.ts';
import { addDemo } from './demo.ts';
import { reportFailure } from './failure.ts';
import { addServe } from './serve.ts';
import { addTracesReprocess } from './traces-reprocess.ts';

// Each command imports what it needs only when it runs, so that `--help` is instant.
const COMMANDS = [addServe, addDemo, addTracesReprocess, addDatasetConvert, addDatasetSynthesize];

const program = new Command('tracegrade')
  .description('Reconstructs and scores the OpenTelemetry traces of LLM applications')
  .version(VERSION);
for (const add of COMMANDS) add(program);
await program.parseAsync().catch(reportFailure);
