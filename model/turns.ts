/** Runs work once all that was given before has ended, well or badly. */
export type Turns = <Result>(work: () => Promise<Result>) => Promise<Result>;

export function newTurns(): Turns {
  let last = Promise.resolve();
  return (work) => {
    const result = last.then(work);
    const forget = (): void => {};
    last = result.then(forget, forget);
    return result;
  };
}
