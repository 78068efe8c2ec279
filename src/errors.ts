/** Bad usage, event or config. Thrown before anything is written. */
export class UsageError extends Error {
  override name = 'UsageError';
}

export const errorMessage = (error: unknown): string => (error instanceof Error ? error.message : String(error));
