// The evaluator's own thread, so that deriving a large trace never holds up an acknowledgement or a page.
import { parentPort, workerData } from 'node:worker_threads';
import type { Log } from '../../model/log.ts';
import { connect } from '../../store/connect.ts';
import { filesOf } from '../extractors/rules.ts';
import { UserCode } from '../user-code/user-code.ts';
import { runEvaluator } from './evaluator.ts';
import type { LogMessage, ThreadData } from './start-thread.ts';

const { address, options } = workerData as ThreadData;
const forward =
  (level: keyof Log): Log['info'] =>
  (fields, message) =>
    parentPort?.postMessage({ level, fields, message } satisfies LogMessage);
const stop = new AbortController();
parentPort?.once('message', () => stop.abort());

const db = connect(address, { size: 6, timeoutMs: 120_000 });
const rules = options.extractorRules;
const userCode = new UserCode({ files: filesOf(rules), timeoutMs: options.extractorTimeoutMs });
const extractors = rules.size > 0 ? { rules, userCode } : undefined;
await runEvaluator(db, { ...options, extractors }, stop.signal, {
  info: forward('info'),
  warn: forward('warn'),
  error: forward('error'),
});
await userCode.close();
await db.destroy();
process.exit();
