import type { ListPage, S3File } from '../aws/s3.ts';
import { parentFolder } from '../layout/partition-id.ts';

export interface ListedFile extends S3File {
  /** Athena wrote it as the result of a query. */
  isQueryResult?: boolean;
}

const RESULT = /\.(csv|txt)$/;
/** What Athena writes beside a result, and for a statement that has none. */
const COMPANION = /\.(csv|txt)\.metadata$|(^|\/)[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}(\.metadata|-manifest\.csv)$/;

/** Marks Athena's query results on a page. Each is known by the `.metadata` file that sorts right after it. */
export function markQueryResults({ files, truncated }: ListPage): void {
  let previous: ListedFile | undefined;
  for (const file of files as ListedFile[]) {
    const { key } = file;
    if ((key.endsWith('.metadata') || key.endsWith('-manifest.csv')) && COMPANION.test(key)) {
      file.isQueryResult = true;
      if (previous && key === `${previous.key}.metadata`) previous.isQueryResult = true;
    }
    previous = file;
  }
  // The end of a page may part the two.
  const before: ListedFile | undefined = files.at(-2);
  if (truncated && previous && before?.isQueryResult && parentFolder(before.key) === parentFolder(previous.key))
    previous.isQueryResult ||= RESULT.test(previous.key);
}
