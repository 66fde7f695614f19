import type { Dialect } from './dialect.ts';
import { genAi } from './gen-ai.ts';
import { genkit } from './genkit.ts';
import { googleAdk } from './google-adk.ts';
import { langfuse } from './langfuse.ts';
import { mlflow } from './mlflow.ts';
import { openInference } from './openinference.ts';
import { openLlmetry } from './openllmetry.ts';
import { openTelemetry } from './opentelemetry.ts';
import { pydanticAi } from './pydantic-ai.ts';
import { tracegrade } from './tracegrade.ts';
import { vercelAi } from './vercel-ai.ts';

/** In order of precedence. Several may match one span, so a framework comes before the conventions that it extends. */
export const DIALECTS: readonly Dialect[] = [
  tracegrade,
  genkit,
  vercelAi,
  googleAdk,
  pydanticAi,
  mlflow,
  langfuse,
  openInference,
  openLlmetry,
  genAi,
  openTelemetry,
];
