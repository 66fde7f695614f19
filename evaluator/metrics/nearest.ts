const LONGEST_NAME = 200;

/** The candidate that `text` is most likely a misspelling or a part of. Undefined if none is near. */
export function nearest(text: string, candidates: string[]): string | undefined {
  if (text.length > LONGEST_NAME) return undefined;
  const distances = candidates.map((candidate) => {
    const distance = editDistance(text, candidate) / Math.max(text.length, candidate.length);
    const isPart = text.length >= 3 && (candidate.includes(text) || text.includes(candidate));
    return isPart ? distance / 2 : distance;
  });
  const least = Math.min(...distances);
  return least <= 0.5 ? candidates[distances.indexOf(least)] : undefined;
}

function editDistance(a: string, b: string): number {
  let above = Array.from({ length: b.length + 1 }, (_, j) => j);
  for (let i = 0; i < a.length; i++) {
    const row = [i + 1];
    for (let j = 0; j < b.length; j++) {
      row.push(Math.min((row[j] ?? 0) + 1, (above[j + 1] ?? 0) + 1, (above[j] ?? 0) + (a[i] === b[j] ? 0 : 1)));
    }
    above = row;
  }
  return above[b.length] ?? 0;
}
