import { setMaxListeners } from 'node:events';
import { resolve } from 'node:path';
import { getRequestListener } from '@hono/node-server';
import { pino } from 'pino';
import { createCollector } from '../collector/collector.ts';
import { Redactor } from '../collector/redaction/redactor.ts';
import { filesOf } from '../evaluator/extractors/rules.ts';
import { createModels } from '../evaluator/judge/models.ts';
import { TIMING, type Timing } from '../evaluator/online/timing.ts';
import { isolatedMetrics } from '../evaluator/user-code/isolated-metrics.ts';
import { UserCode } from '../evaluator/user-code/user-code.ts';
import type { Log } from '../model/log.ts';
import { openDatabase } from '../store/connection/database.ts';
import { storedAnswers } from '../store/experiments/model-answers.ts';
import { makeFirstAdminKey } from './access/first-key.ts';
import { Gate } from './access/gate.ts';
import { ticketFor } from './access/tickets.ts';
import { readCertificate } from './access/tls.ts';
import { createApp } from './app.ts';
import { runBackgroundWork } from './background.ts';
import { checkConfig } from './check-config.ts';
import type { Config } from './config.ts';
import { announce, type OwnerAccess } from './holder.ts';
import { listen } from './listen.ts';
import { listenGrpc } from './listen-grpc.ts';
import type { ServerOptions } from './options.ts';
import { storeJournals } from './runs/journals.ts';
import { configuredTargets } from './runs/targets.ts';
import { workOnRuns } from './runs/worker.ts';
import type { Services } from './services.ts';

export type RunningServer = {
  url: string;
  /** Undefined without the collector role, or if the default port was taken. */
  grpcPort: number | undefined;
  owner: OwnerAccess;
  /** Only from the start that made it, to be shown once. */
  firstAdminKey: string | undefined;
  services: Services;
  /** Answers the requests under way, finishes the current batches and closes the database. */
  stop(): Promise<void>;
};

export type StartOptions = {
  options: ServerOptions;
  config: Config;
  log?: Log;
  timing?: Timing;
  /** It lasts for one command, and so takes up no run of the queue. */
  temporary?: boolean;
};

/** Opens the database and starts this process's roles. */
export async function startServer({
  options,
  config: given,
  log = stderrLog(),
  timing = TIMING,
  temporary = false,
}: StartOptions): Promise<RunningServer> {
  const { databaseUrl, data, roles, host } = options;
  const config = checkConfig(given);
  const tls = readCertificate(options);
  const redactor = config.redact && new Redactor(config.redact);
  const database = await openDatabase(databaseUrl ? { url: databaseUrl } : { folder: resolve(data) });
  const controller = new AbortController();
  setMaxListeners(0, controller.signal);
  const userCode = new UserCode({ files: filesOf(config.extractorRules), timeoutMs: config.extractorTimeoutMs });
  const metrics = isolatedMetrics(config.portableMetrics, config.metricTimeoutMs);
  const services: Services = {
    options,
    config,
    database,
    db: database.pool({ size: 10, timeoutMs: timing.statementMs }),
    metrics,
    userCode,
    models: createModels(config, { cache: storedAnswers(database.sql) }),
    targets: configuredTargets(config, controller.signal),
    gate: new Gate(database, host),
    redactText: (text) => redactor?.text(text) ?? text,
    log,
    stopping: controller.signal,
  };

  // What has been started, to be ended in reverse order.
  const closers: (() => Promise<unknown>)[] = [database.close, () => userCode.close(), metrics.close];
  const stop = async (): Promise<void> => {
    controller.abort();
    for (const close of closers.splice(0).reverse()) await close();
  };
  try {
    // A command that starts a server asks for them at once. A failure is logged when it comes again.
    if (database.embedded) await storeJournals(database.sql, data).catch(() => {});
    const collector = roles.includes('collector') ? createCollector(database, log, redactor) : undefined;
    const handle = getRequestListener(createApp(services, collector).fetch);
    const http = await listen(handle, host, options.port, tls);
    closers.push(http.close);
    const grpc = collector && (await listenGrpc(collector, services, tls));
    if (grpc) closers.push(grpc.close);
    const url = `${tls ? 'https' : 'http'}://${reachableName(host)}:${http.port}`;
    // The certificate is for another name than localhost, so the owner's commands get a port of their own.
    const plain = tls && (await listen(handle, '127.0.0.1', 0));
    if (plain) closers.push(plain.close);
    const owner = { url: plain ? `http://127.0.0.1:${plain.port}` : url, key: services.gate.owner.secret };
    Object.assign(
      services.targets.destination,
      collector
        ? { url: owner.url, key: ticketFor(services.gate.owner, Infinity) }
        : { url: process.env.TRACEGRADE_URL ?? url, key: process.env.TRACEGRADE_KEY },
    );
    const background = runBackgroundWork(services, url, timing);
    closers.push(() => background);
    const runs = roles.includes('evaluator') && !temporary && workOnRuns(services);
    closers.push(async () => runs);
    await announce(database, data, owner);
    // Last, so that a start which fails never makes a key that nobody sees.
    const firstAdminKey = await makeFirstAdminKey(services);
    return { url, grpcPort: grpc?.port, owner, firstAdminKey, services, stop };
  } catch (error) {
    await stop();
    throw error;
  }
}

function stderrLog(): Log {
  return pino(
    { base: null, timestamp: pino.stdTimeFunctions.isoTime, formatters: { level: (level) => ({ level }) } },
    process.stderr,
  );
}

function reachableName(host: string): string {
  if (host === '0.0.0.0' || host === '::') return 'localhost';
  return host.includes(':') ? `[${host}]` : host;
}
