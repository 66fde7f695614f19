import type { Command } from 'commander';
import type { ServerFlags } from '../server/options.ts';
import { untilStopped } from './common/until-stopped.ts';

export function addServe(program: Command): void {
  program
    .command('serve')
    .description('receive, score and show traces')
    .option('--port <port>', 'for OTLP/HTTP, the API and the dashboard (default: 4318)')
    .option('--grpc-port <port>', 'for OTLP/gRPC (default: 4317)')
    .option('--host <host>', 'the address to listen on (default: localhost)')
    .option('--data <folder>', 'where the embedded database is kept (default: .tracegrade)')
    .option('--database-url <url>', 'a Postgres database to use instead')
    .option('--retention-days <days>', 'delete traces after this many days (default: keep them)')
    .option('--tls-cert <file>', 'a PEM certificate chain, to serve HTTP and gRPC over TLS')
    .option('--tls-key <file>', 'its private key')
    .option('--roles <roles>', 'some of collector,evaluator,api (default: all)')
    .option('--config <file>', 'the config file (default: tracegrade.config.ts, if there is one)')
    .action(serve);
}

async function serve(flags: ServerFlags & { config?: string }): Promise<void> {
  const stopped = untilStopped();
  const { loadConfig } = await import('../server/config.ts');
  const { resolveOptions } = await import('../server/options.ts');
  const { startServer } = await import('../server/start.ts');
  const { starterRule } = await import('../evaluator/online/rules/starter.ts');
  const { readRules } = await import('../store/online/rules.ts');
  const config = await loadConfig(flags.config);
  const options = resolveOptions(flags, config);
  const server = await startServer({ options, config });
  if (server.firstAdminKey) {
    console.log(`This server can be reached from other machines, so it needs keys. Keep this admin key now:`);
    console.log(`\n  ${server.firstAdminKey}\n\nIt is not shown again. Make others with \`tracegrade keys:create\`.`);
  }
  console.log(`tracegrade is ready at ${server.url}`);
  if (options.roles.includes('collector')) console.log(`Send traces with OTEL_EXPORTER_OTLP_ENDPOINT=${server.url}`);
  if (server.grpcPort) console.log(`OTLP/gRPC is on port ${server.grpcPort}`);
  const starter =
    options.roles.includes('api') &&
    starterRule(server.services.models, await readRules(server.services.db, config.rules));
  if (starter)
    console.log(`The judge has no rule, so it scores nothing yet. There is one to start with at ${server.url}/rules`);
  await stopped;
  await server.stop();
}
