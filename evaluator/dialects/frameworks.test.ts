import { describe, expect, test } from 'vitest';
import { toolCallsOf } from '../../model/tool-calls.ts';
import { corpusCases, tracesIn } from '../../testing/corpus.ts';
import { reconstruct } from '../reconstruct/reconstruct.ts';

const cases = new Map(corpusCases().map((recorded) => [recorded.name, recorded]));

function reconstructed(name) {
  const { records, requests } = cases.get(name);
  return reconstruct(tracesIn(requests).get(records[0].traceId));
}

describe('what recorded traffic shows beyond its expected fields', () => {
  test.each([
    ['openinference-crewai-py/crew', 'Crew.kickoff'],
    ['logfire-py/stream', 'gpt-4o-mini'],
    ['logfire-py/agents-sdk-agent', 'Agent workflow'],
    ['mastra-js/rag', 'rag'],
  ])('%s has a flow name that is the same for each run', (name, flow) => {
    expect(reconstructed(name).facts.flow).toBe(flow);
  });

  test.each([
    'langsmith-py/rag',
    'logfire-py/stream',
    'logfire-py/v4-stream',
    'mastra-js/agent',
    'mastra-js/v1.4-agent',
    'openinference-llamaindex-py/agent',
  ])('%s has no span mistaken for a model call without tokens', (name) => {
    const { facts, notices } = reconstructed(name);
    expect(facts.costUsd).toBeGreaterThan(0);
    expect(notices).toEqual([]);
  });

  test.each(['agent-framework-py/agent', 'haystack-py/agent', 'llamaindex-py/agent', 'strands-py/agent-semconv'])(
    '%s declares its tools',
    (name) => {
      expect(reconstructed(name).evalCase.tools.map((tool) => tool.name)).toEqual(['stock', 'delivery']);
    },
  );

  test.each(
    [...cases.keys()].filter((name) =>
      /^(?:haystack|langsmith|llamaindex|mastra|strands).*\/(?:v[\d.]+-)?agent/.test(name),
    ),
  )('%s marks only the tool that threw as failed', (name) => {
    const calls = toolCallsOf(reconstructed(name).evalCase.intermediate_events);
    expect(calls.filter(({ result }) => result.error !== undefined).map((call) => call.name)).toEqual(['delivery']);
  });

  test("Mastra's resource is the user", () => {
    expect(reconstructed('mastra-js/memory').facts.userId).toBe('ann');
  });
});
