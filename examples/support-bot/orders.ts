import { type ToolCall, tool } from 'tracegrade/instrumentation';
import { z } from 'zod';
import { chance, pause } from './simulation.ts';

const OrderArguments = z.object({ orderId: z.string() });
type OrderArguments = z.infer<typeof OrderArguments>;

const ITEMS = ['two-person tent', 'rain jacket', 'pair of hiking boots', '40 litre backpack', 'down sleeping bag'];
const DEPOTS = ['Denver', 'Portland', 'Chicago'];

const getOrder = tool('getOrder', async ({ orderId }: OrderArguments) => {
  await pause(90);
  return { orderId, item: ITEMS[Number(orderId.slice(2)) % ITEMS.length], status: 'shipped' };
});

const trackParcel = tool('trackParcel', async ({ orderId }: OrderArguments) => {
  await pause(320);
  if (chance(0.1)) throw new Error('The carrier answered 503 Service Unavailable');
  const number = Number(orderId.slice(2));
  return { orderId, depot: DEPOTS[number % DEPOTS.length], arrivesInDays: 2 + (number % 3) };
});

const startReturn = tool('startReturn', async ({ orderId }: OrderArguments) => {
  await pause(180);
  if (chance(0.05)) throw new Error('The label service timed out');
  return { orderId, returnId: `R-${orderId.slice(2)}`, label: 'emailed' };
});

const TOOLS = [
  { name: 'getOrder', description: 'Finds an order', run: getOrder },
  { name: 'trackParcel', description: "Asks the carrier where an order's parcel is", run: trackParcel },
  { name: 'startReturn', description: 'Opens a return and emails its label', run: startReturn },
];

/** The tools as the model is told of them. */
export const orderTools = TOOLS.map(({ name, description }) => ({
  name,
  description,
  parameters: z.toJSONSchema(OrderArguments),
}));

export async function runTool({ name, args }: ToolCall): Promise<unknown> {
  const found = TOOLS.find((candidate) => candidate.name === name);
  if (!found) throw new Error(`There is no tool named ${name}`);
  return found.run(OrderArguments.parse(args));
}
