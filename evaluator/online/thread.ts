// The evaluator's own thread, so that deriving a large trace never holds up an acknowledgement or a page.
import { parentPort, workerData } from 'node:worker_threads';
import type { Log } from '../../model/log.ts';
import { connect } from '../../store/connection/connect.ts';
import { createEvaluation } from './evaluation.ts';
import { runEvaluator } from './evaluator.ts';
import type { LogMessage, ThreadData } from './start-thread.ts';

const { address, settings } = workerData as ThreadData;
const forward =
  (level: keyof Log): Log['info'] =>
  (fields, message) =>
    parentPort?.postMessage({ level, fields, message } satisfies LogMessage);
const stop = new AbortController();
parentPort?.once('message', () => stop.abort());

const db = connect(address, { size: 12, timeoutMs: settings.timing.statementMs });
const log = { info: forward('info'), warn: forward('warn'), error: forward('error') };
const evaluation = createEvaluation(db, settings, log);
await runEvaluator(evaluation, stop.signal, log);
await evaluation.close();
await db.destroy();
process.exit();
