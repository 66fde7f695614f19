import { useEffect, useState } from 'react';
import { newTurns } from '../../../model/turns.ts';

const inTurn = newTurns();

/** False until it is this component's turn. Costly ones are drawn one by one, so the page shows and answers meanwhile. */
export function useTurn(): boolean {
  const [hasCome, setHasCome] = useState(false);
  useEffect(() => {
    void inTurn(() => new Promise((resolve) => setTimeout(resolve))).then(() => setHasCome(true));
  }, []);
  return hasCome;
}
