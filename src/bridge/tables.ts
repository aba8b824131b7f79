export type ColumnType = 'text' | 'number' | 'integer' | 'boolean';

/** A table of a result. Its columns are declared, so that an empty table has the same columns and types. */
export interface TableSchema<Result> {
  description: string;
  columns: Record<string, ColumnType>;
  /** Returns one object for each row. A missing key is a missing value. */
  listRows(result: Result): object[];
}

/** The attributes of a command's result in Python and R. */
export interface ResultSchema<Result> {
  /** The command's text output, or its headline. */
  formatSummary(result: Result, paths: string[]): string;
  tables: Record<string, TableSchema<Result>>;
}

export interface TableColumn {
  name: string;
  type: ColumnType;
  values: unknown[];
}

export function buildTable<Result>({ columns, listRows }: TableSchema<Result>, result: Result): TableColumn[] {
  const rows = listRows(result) as Record<string, unknown>[];
  return Object.entries(columns).map(([name, type]) => ({ name, type, values: rows.map((row) => row[name] ?? null) }));
}
