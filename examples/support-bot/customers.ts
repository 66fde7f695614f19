import { withScope } from 'tracegrade/instrumentation';
import { answerQuestion, orderAgent } from './flows.ts';
import { chance, pick, random } from './simulation.ts';

/** A customer asks the first few questions of one of these. */
const HANDBOOK_TOPICS = [
  [
    'Can I return a sleeping bag I never used?',
    'When would I get my money back?',
    'And if I paid by gift card, how is that refunded?',
  ],
  ['How much is shipping?', 'Do you ship to Canada?', 'Will I owe customs duties?'],
  ['My tent pole broke after a year. Is it under warranty?', 'What would a repair cost?'],
  ['How do I wash a waterproof jacket?', 'Can I tumble dry it?', 'The zip is stuck too. Can you fix it?'],
  ['Do your boots fit wide feet?', 'Can I swap them if they are too small?'],
  ['Can I pay in instalments?', 'Do you take PayPal?', 'How fast is express delivery?'],
  ['how many days do i have to return something', 'when do i get the refund'],
  ['I need it by Friday. Is there express delivery?', 'Can I pay by card?'],
];
const NOT_IN_HANDBOOK = ['Do you rent out kayaks?', 'Is there a student discount?', 'Are you hiring for the summer?'];
const ORDER_TOPICS = [
  ['Where is my order ORDER?', 'That is too late for my trip. Can I send it back?'],
  ['Has ORDER shipped yet?', 'Which day will it arrive?'],
  ['I want to return order ORDER.'],
  ['My parcel is late.', 'It is ORDER.', 'Please start a return for it.'],
];
const TENANTS = [
  'summit-outfitters',
  'summit-outfitters',
  'summit-outfitters',
  'trailhead',
  'trailhead',
  'polar-supply',
];

export type Visit = { turns: number; run(betweenTurns: () => unknown): Promise<void> };

/** One customer's session with the bot. */
function planVisit(maxTurns: number): Visit {
  const aboutOrder = chance(0.35);
  const topic = pick(aboutOrder ? ORDER_TOPICS : HANDBOOK_TOPICS);
  const orderId = `A-${1000 + Math.floor(random() * 9000)}`;
  const questions = topic
    .slice(0, Math.min(maxTurns, 1 + Math.floor(random() * (topic.length + 1))))
    .map((question) => (!aboutOrder && chance(0.06) ? pick(NOT_IN_HANDBOOK) : question.replace('ORDER', orderId)));
  const customer = Math.floor(random() * 400);
  const scope = {
    sessionId: `session-${Math.floor(random() * 2 ** 32).toString(36)}`,
    userId: `customer-${customer}`,
    metadata: { tenant: TENANTS[customer % TENANTS.length], channel: pick(['web', 'web', 'mobile']) },
  };
  const bot = aboutOrder ? orderAgent : answerQuestion;

  async function converse(betweenTurns: () => unknown): Promise<void> {
    const history: { role: 'user' | 'assistant'; content: string }[] = [];
    for (const question of questions) {
      if (history.length > 0) await betweenTurns();
      // The failure is in the trace, and the customer carries on.
      const answer = await bot({ question, history }, { auth: { userId: scope.userId } }).catch(() => '');
      history.push({ role: 'user', content: question }, { role: 'assistant', content: answer || '(no answer)' });
    }
  }
  return { turns: questions.length, run: (betweenTurns) => withScope(scope, () => converse(betweenTurns)) };
}

/** Visits that add up to exactly this many turns, each of which is a trace. */
export function planVisits(turns: number): Visit[] {
  const visits: Visit[] = [];
  for (let left = turns; left > 0; left -= visits.at(-1)?.turns ?? 1) visits.push(planVisit(left));
  return visits;
}
