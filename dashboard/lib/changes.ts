import { type UseMutationResult, useMutation } from '@tanstack/react-query';
import { queryClient } from './api.ts';

/** A call that changes something. It counts as pending until the queries under `topic` have been fetched again. */
export function useChange<Result, Input = void>(
  topic: string,
  call: (input: Input) => Promise<Result>,
): UseMutationResult<Result, Error, Input> {
  return useMutation({ mutationFn: call, onSuccess: () => queryClient.invalidateQueries({ queryKey: [topic] }) });
}
