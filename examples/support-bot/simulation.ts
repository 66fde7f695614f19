// Luck, time and the release, which a real app would get from the world.

/** The later release changed the answering prompt, for the worse. */
export const RELEASES = { good: '1.4.0', worse: '1.5.0' };

/** What the model says when it makes things up. */
export const INVENTIONS = [
  'Absolutely! Platinum members enjoy unlimited lifetime upgrades, plus complimentary helicopter drop-off anywhere.',
  'Good news: just quote code SUMMIT90 and everything becomes ninety percent cheaper, forever.',
  'Simply visit any petrol station, where staff will happily hand over cash, no questions asked.',
];

export const simulation = {
  release: RELEASES.good,
  seed: 1,
  /** Unless the traffic script says otherwise nothing takes time, so that evaluations are quick. */
  wait: (_ms: number): unknown => undefined,
};

/** From 0 to 1, and the same for the same seed. */
export function random(): number {
  simulation.seed = (Math.imul(simulation.seed, 1664525) + 1013904223) >>> 0;
  return simulation.seed / 2 ** 32;
}

export function chance(probability: number): boolean {
  return random() < probability;
}

export function pick<Item>(items: readonly Item[]): Item {
  return items[Math.floor(random() * items.length)] as Item;
}

/** Takes about this long, and now and then much longer, as network calls do. */
export async function pause(typicalMs: number): Promise<void> {
  await simulation.wait(typicalMs * (0.6 - 0.5 * Math.log(1 - random())));
}
