import { useEffect, useState } from 'react';

let queue = Promise.resolve();

/** False until it is this component's turn. Costly ones are drawn one by one, so the page shows and answers meanwhile. */
export function useTurn(): boolean {
  const [hasCome, setHasCome] = useState(false);
  useEffect(() => {
    queue = queue.then(() => new Promise((resolve) => setTimeout(resolve))).then(() => setHasCome(true));
  }, []);
  return hasCome;
}
