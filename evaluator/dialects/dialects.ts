import { braintrust } from './braintrust.ts';
import { crewAi } from './crewai.ts';
import type { Dialect } from './dialect.ts';
import { dspy } from './dspy.ts';
import { genAi } from './gen-ai.ts';
import { genkit } from './genkit.ts';
import { googleAdk } from './google-adk.ts';
import { haystack } from './haystack.ts';
import { laminar } from './laminar.ts';
import { langfuse } from './langfuse.ts';
import { langSmith } from './langsmith.ts';
import { liteLlm } from './litellm.ts';
import { llamaIndex, llamaIndexThroughOpenInference } from './llamaindex.ts';
import { logfireAgents, logfireClient } from './logfire.ts';
import { mastra } from './mastra.ts';
import { mlflow } from './mlflow.ts';
import { openAiAgents } from './openai-agents.ts';
import { openInference } from './openinference.ts';
import { openLit } from './openlit.ts';
import { openLlmetry } from './openllmetry.ts';
import { openTelemetry } from './opentelemetry.ts';
import { pydanticAi } from './pydantic-ai.ts';
import { sentry } from './sentry.ts';
import { springAi } from './spring-ai.ts';
import { strands } from './strands.ts';
import { tracegrade } from './tracegrade.ts';
import { vercelAi } from './vercel-ai.ts';

/** In order of precedence. Several may match one span, so a framework comes before the conventions that it extends. */
export const DIALECTS: readonly Dialect[] = [
  tracegrade,
  genkit,
  vercelAi,
  googleAdk,
  logfireAgents,
  logfireClient,
  pydanticAi,
  crewAi,
  dspy,
  haystack,
  langSmith,
  liteLlm,
  llamaIndex,
  llamaIndexThroughOpenInference,
  mastra,
  openAiAgents,
  openLit,
  springAi,
  strands,
  mlflow,
  langfuse,
  braintrust,
  laminar,
  openInference,
  openLlmetry,
  sentry,
  genAi,
  openTelemetry,
];
