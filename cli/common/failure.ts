/** Prints why a command failed. Only a fault of tracegrade's own comes with a stack. */
export function reportFailure(error: unknown): void {
  // A `UserError` and an `ApiError` have a status. Importing them would slow every start.
  const expected = error instanceof Error && ('status' in error || 'syscall' in error);
  console.error(expected ? `error: ${error.message}` : error);
  process.exitCode = 1;
}
