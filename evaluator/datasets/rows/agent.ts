import type { Json } from '../../../model/json.ts';
import { readTools } from '../../messages/tools.ts';
import { asList, asObject, asText } from '../../messages/values.ts';
import { nested } from '../loose-json.ts';
import { contentIn, eventsIn } from './content.ts';
import { type Reading, splitTurns } from './exchange.ts';

/** Reads Vertex's `agent_data`, a whole session, and `agent_info`, which describes the agents. */
export function agentReading(dataCell: Json | undefined, infoCell: Json | undefined): Reading {
  if (!dataCell && !infoCell) return {};
  const data = asObject(nested(dataCell));
  const info = asObject(nested(infoCell));
  const byId = asObject(data.agents ?? info.agents ?? { info });
  const agents = Object.values(byId).map(asObject);
  const root = asObject(byId[asText(info.root_agent_id ?? info.rootAgentId) ?? ''] ?? agents[0]);
  const tools = agents.flatMap((agent) => readTools(agent.tools ?? agent.tool_declarations ?? agent.toolDeclarations));

  const events = eventsIn(asList(data.turns).flatMap((turn) => asList(asObject(turn).events)));
  // Without a role a message counts as the user's, but here its author tells.
  for (const { author, content } of events) {
    if (author !== 'user' && !content.parts.some((part) => 'function_response' in part)) content.role = 'model';
  }
  const { last, later, ...turns } = splitTurns(events.map(({ content }) => content));
  const inTurn = new Set(later);
  return {
    ...turns,
    response: last,
    intermediate_events: events.filter(({ content }) => inTurn.has(content)),
    system_instruction: contentIn(root.instruction || null, 'system'),
    tools: tools.length > 0 ? tools : undefined,
  };
}
