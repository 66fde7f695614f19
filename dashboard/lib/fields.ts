import { useState } from 'react';

export type Field<Values> = <Name extends keyof Values>(
  name: Name,
) => { value: Values[Name]; onChange: (change: unknown) => void };

/** A form's values, and the props that tie an input to one of them. Mantine's inputs give an event or the value. */
export function useFields<Values extends object>(initial: Values): [Values, Field<Values>] {
  const [values, setValues] = useState(initial);
  return [
    values,
    (name) => ({
      value: values[name],
      onChange: (change) => {
        const value = (change as { currentTarget?: HTMLInputElement }).currentTarget?.value ?? change;
        setValues((old) => ({ ...old, [name]: value }));
      },
    }),
  ];
}
