// No real model is called: these functions follow a script, and get things wrong on purpose now and then.
// In your app, the function given to `model` calls your provider's SDK.
import { type ModelRequest, type ModelResponse, model } from 'tracegrade/instrumentation';
import { chance, INVENTIONS, pause, pick, RELEASES, simulation } from './simulation.ts';

/** Answers from the facts in its instructions. The worse release makes things up far more often. */
export const answerModel = model('scripted/scripted-answers', (request: ModelRequest) => {
  const worse = simulation.release === RELEASES.worse;
  const fact = request.system?.split('\n')[1]?.replace(/^[^:]+: /, '');
  if (chance(worse ? 0.07 : 0.02)) return reply(request, { text: '' });
  if (chance(worse ? 0.28 : 0.04)) return reply(request, { text: pick(INVENTIONS) });
  if (!fact) return reply(request, { text: 'I could not find that in our handbook. Shall I ask a colleague?' });
  return reply(request, { text: pick(['', '', 'Sure. ', 'Happy to help. ']) + fact });
});

/** Looks up the order, then tracks or returns it. */
export const toolModel = model('scripted/scripted-tools', (request: ModelRequest) => {
  const { messages } = request;
  const asked = messages.flatMap((message) => (message.role === 'user' ? [message.content] : []));
  const orderId = asked.join(' ').match(/A-\d+/g)?.at(-1);
  if (!orderId) return reply(request, { text: 'Which order is it? Its number looks like A-1234.' });

  const results = messages.flatMap((message) => (message.role === 'tool' ? [message.content] : []));
  const call = (name: string): Promise<ModelResponse> =>
    reply(request, { toolCalls: [{ id: `call_${results.length + 1}`, name, args: { orderId } }] });
  // Once it has repeated itself, it is stuck.
  const stuck = results.length > 1 && results.every((result) => Object.hasOwn(Object(result), 'item'));
  if (results.length === 0 || stuck || (results.length === 1 && chance(0.06))) return call('getOrder');
  if (results.length === 1) return call(/return|back/i.test(asked.at(-1) ?? '') ? 'startReturn' : 'trackParcel');

  const { item, error, returnId, depot, arrivesInDays } = Object.assign({}, ...results);
  if (error)
    return reply(request, { text: `Order ${orderId} (${item}) has shipped, but a service is down. Try later.` });
  const text = returnId
    ? `Return ${returnId} is open for order ${orderId}, the ${item}. The label is emailed.`
    : `Order ${orderId}, the ${item}, has shipped. It is at the ${depot} depot and arrives in ${arrivesInDays} days.`;
  return reply(request, { text });
});

async function reply(request: ModelRequest, response: ModelResponse): Promise<ModelResponse> {
  const usage = { inputTokens: tokensIn(request), outputTokens: tokensIn(response) };
  await pause(280 + 12 * usage.outputTokens);
  if (chance(0.006)) throw new Error('429 Too Many Requests');
  return { ...response, usage, finishReason: response.toolCalls ? 'tool_call' : 'stop' };
}

function tokensIn(value: unknown): number {
  return Math.ceil(JSON.stringify(value).length / 4);
}
