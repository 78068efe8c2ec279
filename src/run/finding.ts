/** Something wrong with a table, and what to do about it. */
export interface Finding {
  /** A stable name in kebab case, such as `unregistered-folders`. */
  kind: string;
  /** One sentence. */
  problem: string;
  count: number;
  examples: string[];
  /** The command or change that fixes it. */
  mend: string;
  /** Queries miss rows, double them or fail because of it. */
  hidesData: boolean;
}
