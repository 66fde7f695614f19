import type { Models } from '../evaluator/judge/lending.ts';
import type { MetricRegistry } from '../evaluator/metrics/registry.ts';
import type { UserCode } from '../evaluator/user-code/user-code.ts';
import type { Log } from '../model/log.ts';
import type { Database } from '../store/connection/database.ts';
import type { Sql } from '../store/schema.ts';
import type { Gate } from './access/gate.ts';
import type { Config } from './config.ts';
import type { ServerOptions } from './options.ts';
import type { Targets } from './runs/targets.ts';

/** What the parts of a running server share. */
export type Services = {
  options: ServerOptions;
  config: Config;
  database: Database;
  db: Sql;
  metrics: MetricRegistry;
  /** Runs the config's functions in a thread. */
  userCode: UserCode;
  /** The judge and the embedder, whose answers are kept in the database. */
  models: Models;
  targets: Targets;
  gate: Gate;
  /** Applies the config's `redact` to text that is stored without passing the collector, such as a comment. */
  redactText(text: string): string;
  log: Log;
  /** Aborts when the server begins to stop. */
  stopping: AbortSignal;
};
